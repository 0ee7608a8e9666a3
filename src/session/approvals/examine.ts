import type { Access } from '../../protocol/tool.ts';
import type { Facts } from './facts.ts';
import { realPath } from './real-path.ts';
import type { ShellSetting } from './shell/script.ts';

/** Looks up what an access comes to: where its paths lead, and what its command does. */
export async function examine(tool: string, access: Access, setting: ShellSetting): Promise<Facts> {
  const { effect, paths = [], command, host } = access;
  const targets = await Promise.all(paths.map(async (named) => ({ named, real: await realPath(named) })));
  if (command === undefined) return { tool, effect, targets, host };
  const { examineScript } = await import('./shell/script.ts');
  return { tool, effect, targets, host, script: await examineScript(command, setting) };
}
