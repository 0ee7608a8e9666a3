import { conceal } from '../../../config/conceal.ts';
import { openSettings } from '../../../config/live-settings.ts';
import { locatePaths } from '../../../config/paths.ts';
import { projectOf } from '../../../config/trusted-folders.ts';
import { messageOf } from '../../../system/errors.ts';
import { inert, inertJson } from '../../../system/text.ts';
import { EXIT } from '../../options.ts';
import { agentsCheck } from './agents.ts';
import type { Check, Examination, Finding } from './check.ts';
import { definitionsCheck } from './definitions.ts';
import { endpointCheck } from './endpoint.ts';
import { historyCheck } from './history.ts';
import { instructionsCheck } from './instructions.ts';
import { mcpCheck } from './mcp.ts';
import { pluginsCheck } from './plugins.ts';
import { sandboxCheck } from './sandbox.ts';
import { settingsCheck } from './settings.ts';
import { importedCheck } from './imported.ts';

const CHECKS: Check[] = [
  settingsCheck,
  endpointCheck,
  agentsCheck,
  mcpCheck,
  sandboxCheck,
  historyCheck,
  importedCheck,
  instructionsCheck,
  definitionsCheck,
  pluginsCheck,
];

const MARKS: Record<Finding['status'], string> = { ok: '✓', note: '·', problem: '✗' };
/** As much of a list as fits in 80 columns. */
const LINE = /(.{1,74}(?:,|$)) ?/g;

export async function doctor(flags: { json?: boolean; model?: string; trust?: boolean }): Promise<number> {
  const sources = { flags, env: process.env, paths: locatePaths(process.env), workspace: process.cwd() };
  const trustedProject = flags.trust ? await projectOf(sources.workspace) : undefined;
  const opening = openSettings({ ...sources, trustedProject });
  const keys = (await opening.catch(() => undefined))?.settings.keys ?? [];
  const examination: Examination = { ...sources, live: () => opening };

  const running = CHECKS.map(async ({ name, run }) => {
    const findings = await run(examination).catch((error: unknown): Finding[] => [
      { status: 'problem', text: messageOf(error) },
    ]);
    return conceal({ name, findings }, keys);
  });
  if (!flags.json)
    for (const check of running) process.stdout.write(describe(await check, sources.paths.home));
  const checks = await Promise.all(running);
  const ok = checks.every(({ findings }) => findings.every(({ status }) => status !== 'problem'));
  if (flags.json) process.stdout.write(`${inertJson({ ok, checks }, 2)}\n`);
  return ok ? EXIT.done : EXIT.failed;
}

function describe({ name, findings }: { name: string; findings: Finding[] }, home: string): string {
  const lines = withMissingAsOne(findings).map(({ status, text }) => {
    const short = inert(text).replaceAll(`${home}/`, '~/');
    return `  ${MARKS[status]} ${short.replaceAll('\n', '\n    ')}\n`;
  });
  return `${name}\n${lines.join('')}`;
}

function withMissingAsOne(findings: Finding[]): Finding[] {
  const names = findings.flatMap(({ missing }) => missing ?? []);
  if (names.length === 0) return findings;
  const text = `Not installed: ${names.join(', ')}`.replace(LINE, '$1\n').trimEnd();
  return [...findings.filter(({ missing }) => !missing), { status: 'note', text }];
}
