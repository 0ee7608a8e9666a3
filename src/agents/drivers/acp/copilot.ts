import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { Driver, DriverTerms } from '../../../protocol/driver.ts';
import type { AcpLaunch } from './dialect.ts';
import { acpDriver } from './driver.ts';

export function copilotDriver(loginHint: string): Driver {
  return acpDriver({
    name: 'Copilot CLI',
    loginHint,
    launch,
    launchesServers: true,
    sumsUsage: true,
    neverSaved: /not found/i,
    notice: /^(?:(?:Info|Warning): |Error: (?<failure>.*))/s,
  });
}

/** It refuses a stdio server over ACP, but starts the same one from a file. */
async function launch({ mcpServers }: DriverTerms): Promise<AcpLaunch> {
  const folder = await mkdtemp(join(tmpdir(), 'baton-copilot-'));
  const file = join(folder, 'mcp.json');
  const servers = mcpServers.map(({ name, command, args, env, timeoutMs }) => [
    name,
    { type: 'local', command, args, env, tools: ['*'], timeout: timeoutMs },
  ]);
  await writeFile(file, JSON.stringify({ mcpServers: Object.fromEntries(servers) }), { mode: 0o600 });
  return {
    // baton asks about its own tools itself.
    args: [
      '--acp',
      '--additional-mcp-config',
      `@${file}`,
      ...mcpServers.map(({ name }) => `--allow-tool=${name}`),
    ],
    cleanUp: () => rm(folder, { recursive: true, force: true }),
  };
}
