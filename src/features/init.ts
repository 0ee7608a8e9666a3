import { randomUUID } from 'node:crypto';
import { access } from 'node:fs/promises';
import { join } from 'node:path';
import type { Feature, SessionHost } from '../protocol/feature.ts';

/** Where other agents keep a project's instructions. */
const OTHER_INSTRUCTIONS = [
  'CLAUDE.md',
  '.claude/CLAUDE.md',
  '.claude/rules',
  'GEMINI.md',
  'QWEN.md',
  '.cursorrules',
  '.cursor/rules',
  '.github/copilot-instructions.md',
  '.github/instructions',
  '.windsurfrules',
  '.clinerules',
];

const GUIDANCE = `Coding agents read it at the start of every session, so keep it under about 60 lines. First read the README, the manifests, the CI setup and a little of the code. Then give:
- the commands to build, lint and test, and to run a single test;
- the layout, and the design that no single file shows;
- conventions and traps that are particular to this project.
State only what you found. Leave out general advice, lists of files and secrets. Change no other file.`;

const INVOCATION = /^(?:Run )?\/init(?:\s|$)/;

/** `/init`. Like a custom command, it is a message that gains its instructions on delivery, so any agent can answer. */
export function initFeature(host: SessionHost): Feature {
  const exists = (name: string): Promise<boolean> =>
    access(join(host.info.workspace, name)).then(
      () => true,
      () => false,
    );

  return {
    commands: () => [
      {
        name: 'init',
        summary: 'Draft or improve AGENTS.md',
        argument: '[wishes]',
        run: (wishes) => host.post({ id: randomUUID(), text: `/init ${wishes}`.trim() }),
      },
    ],
    async beforeTurn(prompt) {
      if (!INVOCATION.test(prompt)) return undefined;
      const [hasOne, ...found] = await Promise.all(['AGENTS.md', ...OTHER_INSTRUCTIONS].map(exists));
      const others = OTHER_INSTRUCTIONS.filter((_, at) => found[at]).join(', ');
      const lines = [
        "The user's /init stands for these instructions. Follow them now, with any wishes that follow /init.",
        hasOne
          ? 'Improve the AGENTS.md in the workspace. Read it, keep what its authors wrote unless it is wrong, and add what is missing.'
          : 'Write an AGENTS.md in the workspace.',
        others && `Read ${others}, and take in all that still holds: an agent may read AGENTS.md alone.`,
        GUIDANCE,
      ];
      return {
        title: `${hasOne ? 'Improving' : 'Drafting'} AGENTS.md${others && `, with ${others}`}`,
        text: lines.filter(Boolean).join('\n'),
        // Another vendor's agent would take a leading slash for a command of its own.
        reworded: host.info.agent === 'baton' ? undefined : prompt.replace(/^\//, 'Run /'),
      };
    },
  };
}
