import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findProgram, REAL } from '../agents/drivers/contract/rig.ts';
import { type Reply, startModel } from '../support/model-server.ts';
import { configurePeers } from '../support/peer-setup.ts';
import { createSandbox } from '../support/sandbox.ts';
import { openTerminal } from '../support/terminal.ts';

test.runIf(REAL)(
  'the real Claude Code keeps its commands, plans and background work',
  async ({ onTestFinished }) => {
    const sandbox = createSandbox();
    const note = join(sandbox.workspace, 'note.txt');
    const draft = { file_path: '', content: 'Leave a note.' };
    const calls: NonNullable<Reply['calls']> = [];
    const model = await startModel(({ raw, tools }) => {
      const sent = JSON.stringify(raw);
      draft.file_path ||= /\/[\w/.-]*plans\/[\w-]+\.md/.exec(sent)?.[0] ?? '';
      const call = tools.length > 0 && calls.shift();
      if (call) return { calls: [call] };
      return { text: sent.includes('Bird: 42') ? 'Expanded.' : 'Done.' };
    });
    onTestFinished(() => void model.stop());
    configurePeers(sandbox, model.url, [sandbox.workspace]);
    sandbox.standIn('claude', `#!/bin/sh\nexec ${findProgram('claude')} "$@"\n`);
    sandbox.write(
      join(sandbox.home, '.claude/commands/bird.md'),
      '---\nallowed-tools: Bash(expr:*)\n---\nBird: !`expr 6 + 36`',
    );
    const terminal = openTerminal(sandbox, ['--agent', 'claude']);
    const sees = (text: string | RegExp) => terminal.waitFor(text, 20_000);
    const say = async (text: string) => {
      terminal.type(text);
      await terminal.waitFor(text);
      terminal.press('enter');
    };

    await terminal.waitFor('Ask anything', 40_000);
    terminal.type('/contex');
    await sees('/context');
    await say('t');
    await sees('Built-in');

    calls.push(
      { name: 'EnterPlanMode', args: {} },
      { name: 'Write', args: draft },
      { name: 'ExitPlanMode', args: {} },
      { name: 'Write', args: { file_path: note, content: 'hi' } },
      { name: 'Bash', args: { command: 'sleep 3', run_in_background: true } },
    );
    await say('Plan a note');
    await sees(/Enter plan mode\s*\n[^]*Present plan Leave a note[^]*Carry out this plan[^]*Leave a note/);
    // Agrees to the plan and the command. A dialog that has just appeared ignores keys.
    await expect
      .poll(() => (terminal.press('enter'), terminal.screen()), { interval: 500, timeout: 20_000 })
      .toContain('Command running');
    await sees(/sleep 3 · done[^]*Done\./);
    expect(readFileSync(note, 'utf8')).toBe('hi');

    await say('/bird');
    await sees('Expanded.');
    await say('/model');
    await sees('Sonnet');
  },
  150_000,
);
