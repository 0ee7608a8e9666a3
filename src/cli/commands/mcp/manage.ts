import { readConfigFile } from '../../../config/config-file.ts';
import { editConfig } from '../../../config/edit-config.ts';
import { editMcpFile, findMcpFile, readMcpFile } from '../../../extensions/mcp/mcp-file.ts';
import { locatePaths } from '../../../config/paths.ts';
import { UsageError } from '../../../system/errors.ts';
import { oneLine } from '../../../system/text.ts';
import { EXIT } from '../../options.ts';
import { type AddFlags, serverFrom } from './server-arguments.ts';

/** A file that holds servers. */
interface Scope {
  path: string;
  has(name: string): Promise<boolean>;
  set(name: string, server: object | undefined): Promise<void>;
}

export async function add(name: string, words: string[], flags: AddFlags): Promise<number> {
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
  const holding: Scope[] = [];
  for (const scope of scopes) if (await scope.has(name)) holding.push(scope);
  const [scope, other] = holding;
  const files = scopes.map(({ path }) => path);
  if (!scope) throw new UsageError(`There is no MCP server named ${oneLine(name)} in ${files.join(' or ')}.`);
  if (other) throw new UsageError(`It is in ${files.join(' and ')}. Add --scope user or --scope project.`);
  await scope.set(name, undefined);
  process.stdout.write(`Removed ${oneLine(name)} from ${scope.path}\n`);
  return EXIT.done;
}

async function scopeNamed(scope: string): Promise<Scope> {
  if (scope === 'project') {
    const path = await findMcpFile(process.cwd());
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
