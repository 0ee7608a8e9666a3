import { realpath, stat } from 'node:fs/promises';
import { isAbsolute } from 'node:path';
import type { McpServer } from '@agentclientprotocol/sdk';
import type { SessionFlags, SessionTarget } from '../../protocol/target.ts';
import { UsageError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';

/** The folder that an editor names, as sessions record it. */
export async function workspaceAt(cwd: string): Promise<string> {
  if (!isAbsolute(cwd)) throw new UsageError(`cwd must be an absolute path, not "${oneLine(cwd, 200)}".`);
  const stats = await stat(cwd).catch(() => undefined);
  if (!stats?.isDirectory()) throw new UsageError(`There is no folder at ${oneLine(cwd, 200)}.`);
  return realpath(cwd);
}

/** Unattended, so that a missing model is an error at once, and no question comes before the editor can show it. */
export function newTarget(flags: SessionFlags, workspace: string, servers: McpServer[]): SessionTarget {
  return { flags: { ...flags, mcpServers: serversByName(servers) }, workspace, unattended: true };
}

/** An earlier session keeps its own agent and folder. */
export function earlierTarget(
  { agent: named, worktree: _worktree, ...flags }: SessionFlags,
  { id, agent }: { id: string; agent: string },
  servers: McpServer[],
): SessionTarget {
  // A model's name means something only to the agent that it was given for.
  const meantFor = named?.trim().toLowerCase() ?? (flags.baseUrl ? 'baton' : agent);
  const model = meantFor === agent ? flags.model : undefined;
  return {
    flags: { ...flags, model, resume: id, mcpServers: serversByName(servers) },
    unattended: true,
    carriesFlags: true,
  };
}

/** In the form that they have in the settings. */
function serversByName(servers: McpServer[]): SessionFlags['mcpServers'] {
  if (servers.length === 0) return undefined;
  return Object.fromEntries(
    servers.map(({ name, ...server }) => [
      name,
      'url' in server
        ? { type: server.type, url: server.url, headers: byName(server.headers) }
        : { command: server.command, args: server.args, env: byName(server.env) },
    ]),
  );
}

function byName(pairs: { name: string; value: string }[]): Record<string, string> {
  return Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
}
