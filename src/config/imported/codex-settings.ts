import { join } from 'node:path';
import { ruleSchema } from '../../protocol/rules.ts';
import { UserError } from '../../system/errors.ts';
import { type Fields, fieldsOf, numberOf, stringOf } from '../../system/fields.ts';
import { foldersDownTo } from '../../system/repository.ts';
import { codexHome } from '../agent-homes.ts';
import { type ImportedFile, type ImportContext, readSettingsText, unreadable } from './file.ts';

const USED = new Set(
  'command args env cwd url enabled bearer_token_env_var http_headers env_http_headers tool_timeout_sec disabled_tools'.split(
    ' ',
  ),
);

/** The MCP servers in Codex's `config.toml` files, strongest first. Never rejects. */
export async function readCodexSetup({ env, home, workspace, root }: ImportContext): Promise<ImportedFile[]> {
  const user = join(codexHome({ env, paths: { home } }), 'config.toml');
  const projects = foldersDownTo(workspace, root)
    .toReversed()
    .map((project) => ({ path: join(project, '.codex', 'config.toml'), project }))
    .filter(({ path }) => path !== user);
  const files = [...projects, { path: user, project: undefined }].map(({ path, project }) =>
    importConfig(path, project).catch((error: unknown) => unreadable(path, error, 'MCP servers')),
  );
  return (await Promise.all(files)).filter((file) => file !== undefined);
}

async function importConfig(path: string, project: string | undefined): Promise<ImportedFile | undefined> {
  const text = await readSettingsText(path);
  if (text === undefined) return undefined;
  const tables = text.includes('mcp_servers') ? fieldsOf((await parseToml(text, path)).mcp_servers) : {};
  const skipped: string[] = [];
  const deny: string[] = [];
  const servers = Object.entries(tables).flatMap(([name, table]) => {
    const server = fieldsOf(table);
    const off = [server.disabled_tools ?? []].flat().map((tool) => `mcp__${name}__${String(tool)}`);
    const obstacle =
      (server.enabled === false && 'it is disabled') ||
      ((server.enabled_tools || off.some((rule) => !ruleSchema.safeParse(rule).success)) &&
        'baton cannot hold it to its list of tools');
    if (obstacle) {
      skipped.push(`the MCP server ${name}: ${obstacle}`);
      return [];
    }
    const unused = Object.keys(server).filter((key) => !USED.has(key));
    if (unused.length > 0) skipped.push(`${unused.join(', ')} of ${name}, which baton does not use`);
    deny.push(...off);
    return [[name, launchOf(server)] as const];
  });
  const config = { mcp_servers: Object.fromEntries(servers), permissions: { deny } };
  return { path, grants: { source: path, project, runBy: 'codex', config }, warnings: [], skipped };
}

async function parseToml(text: string, path: string): Promise<Fields> {
  const { parse, TomlError } = await import('smol-toml');
  try {
    return parse(text, { integersAsBigInt: 'asNeeded' });
  } catch (error) {
    // Its message quotes the lines around, which may hold a key.
    throw new UserError(`${path}${error instanceof TomlError ? `:${error.line}` : ''} is not valid TOML.`);
  }
}

/** Codex's server as `.mcp.json` would have it. */
function launchOf(server: Fields): Fields {
  const { command, args, env, cwd, url } = server;
  const seconds = numberOf(server.tool_timeout_sec);
  const timeout = seconds && seconds * 1000;
  if (url === undefined) return { command, args, env, cwd, timeout };
  const token = stringOf(server.bearer_token_env_var);
  const fromVariables = Object.entries(fieldsOf(server.env_http_headers)).map(([header, variable]) => [
    header,
    `\${${String(variable)}:-}`,
  ]);
  const headers = {
    ...fieldsOf(server.http_headers),
    ...Object.fromEntries(fromVariables),
    ...(token && { Authorization: `Bearer \${${token}}` }),
  };
  return { url, headers, timeout };
}
