import { openSettings } from '../../../config/live-settings.ts';
import { describeLaunch, loadMcpServers, type McpEntry } from '../../../extensions/mcp/load.ts';
import { locatePaths } from '../../../config/paths.ts';
import { projectOf } from '../../../config/trusted-folders.ts';
import { UsageError } from '../../../system/errors.ts';
import { inert, oneLine } from '../../../system/text.ts';
import { describeIgnored, describeServer, NO_SERVERS } from '../../../extensions/mcp/command.ts';
import { McpServer, type ServerOptions } from '../../../extensions/mcp/server.ts';
import { EXIT } from '../../options.ts';

export interface ServerReport {
  ok: boolean;
  /** Its state and what it runs, with the reason for a failure. */
  brief: string;
  /** Its state and its tools. */
  full: string;
}

/** Connects to a server just long enough to see how it is. */
export async function probe(entry: McpEntry, options: ServerOptions): Promise<ServerReport> {
  const server = new McpServer(entry, options);
  await server.settled;
  const heading = oneLine(`${entry.name} · ${server.summary} · ${describeLaunch(entry)}`, 76);
  const brief = [heading, ...describeIgnored(entry), ...(server.failure?.split('\n') ?? [])].join('\n  ');
  const found = { ok: server.state === 'connected', brief, full: describeServer(server) };
  await server.close();
  return found;
}

export async function list(flags: { trust?: boolean }): Promise<number> {
  await report(undefined, flags, 'brief');
  return EXIT.done;
}

export async function test(name: string | undefined, flags: { trust?: boolean }): Promise<number> {
  return (await report(name, flags, 'full')) ? EXIT.done : EXIT.failed;
}

/** The servers in use in this folder, or the one with that name. Says which files were passed over. */
export async function findServers(
  name: string | undefined,
  flags: { trust?: boolean },
): Promise<{ entries: McpEntry[]; options: ServerOptions }> {
  const { env } = process;
  const workspace = process.cwd();
  const sources = { env, workspace, paths: locatePaths(env) };
  const trustedProject = flags.trust ? await projectOf(workspace) : undefined;
  const { trusted, keys } = (await openSettings({ ...sources, flags: {}, trustedProject })).settings;
  const { entries, warnings } = await loadMcpServers({ ...sources, trusted });
  for (const warning of warnings) process.stderr.write(`${inert(warning)}\n`);

  const chosen = entries.filter((entry) => name === undefined || entry.name === name);
  if (name !== undefined && chosen.length === 0)
    throw new UsageError(`There is no MCP server named ${oneLine(name)} in use here. See: baton mcp list`);
  if (chosen.length + warnings.length === 0) process.stdout.write(`${NO_SERVERS}\n`);
  return { entries: chosen, options: { cwd: workspace, env, keys } };
}

/** Resolves to whether every server connected. */
async function report(
  name: string | undefined,
  flags: { trust?: boolean },
  form: 'brief' | 'full',
): Promise<boolean> {
  const { entries, options } = await findServers(name, flags);
  const probes = entries.map(async (entry) => {
    const found = await probe(entry, options);
    process.stdout.write(`${found.ok ? '✓' : '✗'} ${inert(found[form])}\n`);
    return found.ok;
  });
  return (await Promise.all(probes)).every(Boolean);
}
