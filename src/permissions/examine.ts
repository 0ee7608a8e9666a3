import type { Access } from '../protocol/tool.ts';
import type { CallFacts } from './facts.ts';
import { realPath } from './real-path.ts';
import type { ShellSetting } from './shell/script.ts';

/** Looks up what an access comes to: where its paths lead, and what its command does. */
export async function examine(tool: string, access: Access, setting: ShellSetting): Promise<CallFacts> {
  const { effect, paths = [], command, host, subject, leavesSandbox } = access;
  const targets = await Promise.all(paths.map(async (named) => ({ named, real: await realPath(named) })));
  const facts = { tool, effect, targets, host, subject, leavesSandbox };
  if (command === undefined) return facts;
  const { examineScript } = await import('./shell/script.ts');
  return { ...facts, command, script: await examineScript(command, setting) };
}
