import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { messageOf, UsageError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import { findMcpFile, readMcpFile } from './mcp-file.ts';
import { problemsOf } from '../problems.ts';
import type { Layer } from '../../config/layers.ts';
import { readLayers, type SettingsSources } from '../../config/settings.ts';
import { NOT_TRUSTED } from '../../config/trust.ts';

const MAX_SERVERS = 100;

const text = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);
const named = z.record(z.string(), text, 'must hold names and their values').default({});
const TIMEOUT = 'must be in milliseconds, from 1000 to 86400000';
const timeout = z.coerce.number(TIMEOUT).min(1000, TIMEOUT).max(86_400_000, TIMEOUT).optional();
const flag = z.boolean('must be true or false').optional();
const PORT = 'must be a port, from 1 to 65535';

const stdioSchema = z.object({
  command: z.string('must name a program, unless there is a url').trim().min(1, 'must name a program'),
  args: z.array(text, 'must be a list').default([]),
  env: named,
  cwd: text.optional(),
  timeout,
  roots: flag,
});
const oauthSchema = z
  .object(
    {
      clientId: text,
      clientSecret: text,
      issuer: text,
      callbackPort: z.coerce.number(PORT).int(PORT).min(1, PORT).max(65_535, PORT),
      scopes: z.union([text, z.array(text).transform((each) => each.join(' '))], 'must be text'),
      authServerMetadataUrl: text,
      clientMetadataUrl: text,
      grant: z.enum(
        ['authorization_code', 'client_credentials'],
        'must be authorization_code or client_credentials',
      ),
      privateKey: text,
      algorithm: text,
    },
    'must hold fields such as clientId',
  )
  .partial();
const httpSchema = z.object({
  url: z.string('must be text').trim(),
  headers: named,
  oauth: oauthSchema.optional(),
  timeout,
  roots: flag,
});
const kindSchema = z.looseObject(
  {
    type: z.enum(['stdio', 'http', 'streamable-http', 'sse'], 'must be stdio, http or sse').optional(),
    disabled: flag,
  },
  'must hold a command or a url',
);

export type StdioLaunch = z.infer<typeof stdioSchema>;
export type HttpLaunch = z.infer<typeof httpSchema> & { sse: boolean };
export type McpLaunch = StdioLaunch | HttpLaunch;

/** A server as it is written in the file `source`. It is checked when it is used, so a broken one stops no other. */
export interface McpEntry {
  name: string;
  source: string;
  written: unknown;
  plugin?: Layer['plugin'];
  /** An editor has filled in its own variables, so whatever looks like one is text. */
  isLiteral?: boolean;
}

export type McpSources = Omit<SettingsSources, 'flags'>;

/** By name. The project's `config.yaml` beats its `.mcp.json`, which beats the user's settings and what they bring in. */
export async function loadMcpServers(
  sources: McpSources,
): Promise<{ entries: McpEntry[]; warnings: string[] }> {
  const { layers, imported } = await readLayers({ ...sources, flags: {} });
  const warnings: string[] = [];
  const source = findMcpFile(sources.workspace);
  try {
    const servers = (await readMcpFile(source)).mcpServers;
    for (const name of [...imported.disabledServers, ...imported.localServers]) delete servers[name];
    const user = layers.findIndex((layer) => layer.source === sources.paths.configFile);
    if (sources.trusted) layers.splice(user, 0, { source, config: { mcp_servers: servers } });
    else if (Object.keys(servers).length > 0) warnings.push(`Ignored ${source}: ${NOT_TRUSTED}`);
  } catch (error) {
    warnings.push(messageOf(error));
  }

  const entries = distinctEntries(layers)
    .filter(({ written }) => !kindSchema.safeParse(written).data?.disabled)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  if (entries.length > MAX_SERVERS) warnings.push(`Only the first ${MAX_SERVERS} MCP servers are used.`);
  return { entries: entries.slice(0, MAX_SERVERS), warnings };
}

/** An editor's servers, after those of the settings whose names they do not take. */
export function withEditorServers(entries: McpEntry[], servers: Record<string, unknown> = {}): McpEntry[] {
  const source = "the editor's settings";
  return [
    ...entries.filter(({ name }) => !Object.hasOwn(servers, name)),
    ...Object.entries(servers).map(([name, written]) => ({ name, source, written, isLiteral: true })),
  ];
}

/** The strongest of each name. A plugin or another agent often lists the same server again, under another name. */
function distinctEntries(layers: Layer[]): McpEntry[] {
  const entries = new Map<string, McpEntry>();
  for (const { source, config, plugin, runBy } of layers) {
    const stronger = plugin || runBy ? [...entries.values()].map(identityOf) : [];
    for (const [name, written] of Object.entries(config.mcp_servers ?? {})) {
      const entry = { name, source, written, ...(plugin && { plugin }) };
      const identity = identityOf(entry);
      if (!entries.has(name) && !stronger.some((each) => isDeepStrictEqual(each, identity)))
        entries.set(name, entry);
    }
  }
  return [...entries.values()];
}

/** What it starts or reaches. Other keys may mean another account, and so another server. */
function identityOf(entry: McpEntry): unknown {
  try {
    const launch = parseLaunch(entry);
    const identity =
      'url' in launch
        ? [launch.url.replace(/\/$/, ''), launch.headers]
        : [launch.command, launch.args, launch.env, launch.cwd];
    return [identity, JSON.stringify(identity).includes('${CLAUDE_PLUGIN_') && entry.plugin?.root];
  } catch {
    return entry;
  }
}

/** The entry as it is written, with its variables still in it. */
function parseLaunch({ source, written }: McpEntry): McpLaunch {
  function parse<Value>(schema: z.ZodType<Value>): Value {
    const { data, error } = schema.safeParse(written);
    if (!error) return data;
    throw new UsageError(`In ${source}, ${oneLine(problemsOf(error), 300)}.`);
  }
  const { type, url } = parse(kindSchema);
  if (type === 'stdio' || (!type && url === undefined)) return parse(stdioSchema);
  return { ...parse(httpSchema), sse: type === 'sse' };
}

/** The fields of an entry that have no effect in baton. */
export function ignoredFields({ written }: McpEntry): string[] {
  const fields = kindSchema.safeParse(written).data ?? {};
  const { shape } = 'url' in fields && fields.type !== 'stdio' ? httpSchema : stdioSchema;
  const known = ['type', 'disabled', 'description', ...Object.keys(shape)];
  const oauth = Object.keys(z.looseObject({}).safeParse(fields.oauth).data ?? {});
  return [
    ...Object.keys(fields).filter((name) => !known.includes(name)),
    ...oauth.filter((name) => !Object.hasOwn(oauthSchema.shape, name)).map((name) => `oauth.${name}`),
  ];
}

/** The entry, ready to start, with `${VAR}` and `${VAR:-default}` filled in. */
export function launchOf(entry: McpEntry, workspace: string, env: NodeJS.ProcessEnv): McpLaunch {
  const { plugin } = entry;
  const folders = {
    CLAUDE_PROJECT_DIR: workspace,
    ...(plugin && { CLAUDE_PLUGIN_ROOT: plugin.root, CLAUDE_PLUGIN_DATA: plugin.data }),
  };
  const variables: NodeJS.ProcessEnv = { ...env, ...folders };
  const expand = (value: string): string =>
    value.replace(/\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
      const given = Object.hasOwn(variables, name) ? variables[name] : undefined;
      const filled = fallback === undefined ? given : given || fallback;
      if (filled !== undefined) return filled;
      throw new UsageError(`${name} is not set. Set it, or give a default: \${${name}:-value}.`);
    });
  const launch = JSON.parse(JSON.stringify(parseLaunch(entry)), (_, value: unknown) =>
    typeof value === 'string' && !entry.isLiteral ? expand(value) : value,
  ) as McpLaunch;

  if ('command' in launch) return { ...launch, env: { ...folders, ...launch.env } };
  if (!/^https?:\/\//i.test(launch.url) || !URL.canParse(launch.url))
    throw new UsageError('Its url must start with http:// or https://.');
  return launch;
}

/** Such a server is not signed in to. */
export function hasOwnAuthorization({ headers }: HttpLaunch): boolean {
  return Object.keys(headers).some((name) => name.toLowerCase() === 'authorization');
}

/** What it runs or reaches, for people. A URL loses the parts that tend to hold a key. */
export function describeLaunch(entry: McpEntry): string {
  try {
    const launch = parseLaunch(entry);
    if ('command' in launch) return [launch.command, ...launch.args].join(' ');
    return launch.url.replace(/\/\/[^/]*@/, '//').replace(/\?.*/s, '');
  } catch {
    return 'not valid';
  }
}
