import { locatePaths } from '../../src/config/paths.ts';
import type { ApprovalMode } from '../../src/protocol/event.ts';
import type { Access } from '../../src/protocol/tool.ts';
import { examine } from '../../src/permissions/examine.ts';
import { Policy } from '../../src/permissions/policy.ts';
import { createSandbox } from '../support/sandbox.ts';

/** Judges calls in a small project. Nothing is run. */
export function judge({
  mode = 'prompt' as ApprovalMode,
  allow = [] as string[],
  deny = [] as string[],
} = {}) {
  const sandbox = createSandbox();
  const { workspace, home, env } = sandbox;
  for (const file of ['a', '.env', 'src/b.ts', '../home/secret']) sandbox.write(file, 'text\n');
  const folders = { workspace, home, own: [locatePaths(env).configDir] };
  const policy = new Policy({ mode, rules: { allow, deny }, folders });
  const facts = (tool: string, access: Access) => examine(tool, access, { workspace, env, trusted: false });
  const call = async (tool: string, access: Access) => policy.decide(await facts(tool, access)).type;
  return {
    ...sandbox,
    facts,
    call,
    bash: (command: string) => call('bash', { effect: 'execute', command }),
    write: (path: string) => call('write', { effect: 'write', paths: [`${workspace}/${path}`] }),
    create: sandbox.write,
  };
}
