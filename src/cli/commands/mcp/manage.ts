import { readConfigFile } from '../../../config/config-file.ts';
import { editConfig } from '../../../config/edit-config.ts';
import { editMcpFile, findMcpFile, readMcpFile } from '../../../extensions/mcp/mcp-file.ts';
import { locatePaths } from '../../../config/paths.ts';
import { UsageError } from '../../../system/errors.ts';
import { oneLine } from '../../../system/text.ts';
import { EXIT } from '../../options.ts';

interface McpAddFlags {
  scope?: string;
  transport?: string;
  env?: string[];
  header?: string[];
  clientId?: string;
  callbackPort?: string;
}

/** A file that holds servers. */
interface ServerFile {
  path: string;
  has(name: string): Promise<boolean>;
  set(name: string, server: object | undefined): Promise<void>;
}

export async function add(name: string, words: string[], flags: McpAddFlags): Promise<number> {
  if (!/^[A-Za-z\d][\w-]{0,63}$/.test(name))
    throw new UsageError('A server’s name is up to 64 letters, digits, hyphens and underscores.');
  const server = serverFrom(words, flags);
  const scope = await scopeNamed(flags.scope ?? 'user');
  if (await scope.has(name))
    throw new UsageError(`${name} is already in ${scope.path}. Remove it first: baton mcp remove ${name}`);
  await scope.set(name, server);
  const trust = flags.scope === 'project' ? ' --trust' : '';
  process.stdout.write(`Added ${name} to ${scope.path}\nTry it with: baton mcp test ${name}${trust}\n`);
  return EXIT.done;
}

export async function remove(name: string, flags: { scope?: string }): Promise<number> {
  const scopes = await Promise.all((flags.scope ? [flags.scope] : ['user', 'project']).map(scopeNamed));
  const holding: ServerFile[] = [];
  for (const scope of scopes) if (await scope.has(name)) holding.push(scope);
  const [scope, other] = holding;
  const files = scopes.map(({ path }) => path);
  if (!scope) throw new UsageError(`There is no MCP server named ${oneLine(name)} in ${files.join(' or ')}.`);
  if (other) throw new UsageError(`It is in ${files.join(' and ')}. Add --scope user or --scope project.`);
  await scope.set(name, undefined);
  process.stdout.write(`Removed ${oneLine(name)} from ${scope.path}\n`);
  return EXIT.done;
}

async function scopeNamed(scope: string): Promise<ServerFile> {
  if (scope === 'project') {
    const path = findMcpFile(process.cwd());
    return {
      path,
      has: async (name) => Object.hasOwn((await readMcpFile(path)).mcpServers, name),
      set: (name, server) => editMcpFile(path, name, server),
    };
  }
  if (scope !== 'user')
    throw new UsageError('--scope must be user (your own settings) or project (this folder’s .mcp.json).');
  const path = locatePaths(process.env).configFile;
  return {
    path,
    has: async (name) => Object.hasOwn((await readConfigFile(path)).mcp_servers ?? {}, name),
    set: (name, server) => editConfig(path, () => [{ keys: ['mcp_servers', name], set: server }]),
  };
}

/** The entry that `baton mcp add` writes, in the shape that Claude Code also reads. */
function serverFrom(words: string[], flags: McpAddFlags): object {
  // One --env may be followed by several variables.
  const start = flags.env
    ? Math.max(
        0,
        words.findIndex((word) => !/^\w+=/.test(word)),
      )
    : 0;
  const env = flags.env?.concat(words.slice(0, start));
  const [target = '', ...args] = words.slice(start);
  const isUrl = /^https?:\/\//i.test(target);
  const { transport: type = isUrl ? 'http' : 'stdio', header, clientId, callbackPort } = flags;
  const oauth = clientId || callbackPort ? { clientId, callbackPort: portFrom(callbackPort) } : undefined;
  if (!target.trim()) throw new UsageError('Give a command or a URL after the name.');
  if (type === 'stdio') {
    if (oauth) throw new UsageError('--client-id and --callback-port are for a URL.');
    if (header) throw new UsageError('--header is for a URL. Give a command its keys with --env.');
    return { type, command: target, args, env: pairs(env, /^(\w+)=(.*)$/s, '--env takes NAME=value.') };
  }
  if (type !== 'http' && type !== 'sse') throw new UsageError('--transport must be stdio, http or sse.');
  if (env) throw new UsageError('--env is for a command. Give a URL its keys with --header.');
  if (args.length > 0 || !(isUrl || target.startsWith('${')))
    throw new UsageError('An http server takes one URL, such as https://example.com/mcp.');
  return {
    type,
    url: target,
    headers: pairs(header, /^([\w-]+):\s*(.+)$/, '--header takes "Name: value".'),
    oauth,
  };
}

function portFrom(given: string | undefined): number | undefined {
  if (given === undefined) return undefined;
  if (/^[1-9]\d*$/.test(given) && Number(given) <= 65_535) return Number(given);
  throw new UsageError('--callback-port takes a port, from 1 to 65535.');
}

function pairs(given: string[] | undefined, form: RegExp, usage: string): Record<string, string> | undefined {
  const entries = given?.map((pair) => {
    const [, name, value = ''] = form.exec(pair) ?? [];
    if (!name) throw new UsageError(usage);
    return [name, value] as const;
  });
  return entries && Object.fromEntries(entries);
}
