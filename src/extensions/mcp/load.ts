import { z } from 'zod';
import { messageOf, UsageError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import { findMcpFile, readMcpFile } from './mcp-file.ts';
import { problemsOf } from '../problems.ts';
import { readLayers, type SettingsSources } from '../../config/settings.ts';
import { NOT_TRUSTED } from '../../config/trust.ts';

const MAX_SERVERS = 100;

const text = z.union([z.string(), z.number(), z.boolean()], 'must be text').transform(String);
const named = z.record(z.string(), text, 'must hold names and their values').default({});
const TIMEOUT = 'must be in milliseconds, from 1000 to 86400000';
const timeout = z.coerce.number(TIMEOUT).min(1000, TIMEOUT).max(86_400_000, TIMEOUT).optional();

const stdioSchema = z.object({
  command: z.string('must name a program, unless there is a url').trim().min(1, 'must name a program'),
  args: z.array(text, 'must be a list').default([]),
  env: named,
  timeout,
});
const httpSchema = z.object({ url: z.string('must be text').trim(), headers: named, timeout });
const kindSchema = z.looseObject(
  {
    type: z
      .enum(
        ['stdio', 'http', 'streamable-http'],
        'must be stdio or http; for sse, try the server’s /mcp address',
      )
      .optional(),
    disabled: z.boolean('must be true or false').optional(),
  },
  'must hold a command or a url',
);

export type StdioLaunch = z.infer<typeof stdioSchema>;
export type HttpLaunch = z.infer<typeof httpSchema>;
export type McpLaunch = StdioLaunch | HttpLaunch;

/** A server as it is written in the file `source`. It is checked when it is used, so a broken one stops no other. */
export interface McpEntry {
  name: string;
  source: string;
  written: unknown;
}

export type McpSources = Omit<SettingsSources, 'flags'>;

/** By name. The project's `config.yaml` beats its `.mcp.json`, which beats the user's settings. */
export async function loadMcpServers(
  sources: McpSources,
): Promise<{ entries: McpEntry[]; warnings: string[] }> {
  const { layers } = await readLayers({ ...sources, flags: {} });
  const files = layers.map(({ source, config }) => ({ source, servers: config.mcp_servers ?? {} }));
  const warnings: string[] = [];
  const source = await findMcpFile(sources.workspace);
  try {
    const servers = (await readMcpFile(source)).mcpServers;
    if (sources.trusted) files.splice(-1, 0, { source, servers });
    else if (Object.keys(servers).length > 0) warnings.push(`Ignored ${source}: ${NOT_TRUSTED}`);
  } catch (error) {
    warnings.push(messageOf(error));
  }

  const strongest = new Map<string, McpEntry>();
  for (const file of files.toReversed()) {
    for (const [name, written] of Object.entries(file.servers))
      strongest.set(name, { name, source: file.source, written });
  }
  const entries = [...strongest.values()]
    .filter(({ written }) => !kindSchema.safeParse(written).data?.disabled)
    .sort((a, b) => (a.name < b.name ? -1 : 1));
  if (entries.length > MAX_SERVERS) warnings.push(`Only the first ${MAX_SERVERS} MCP servers are used.`);
  return { entries: entries.slice(0, MAX_SERVERS), warnings };
}

/** The entry as it is written, with its variables still in it. */
export function parseLaunch({ source, written }: McpEntry): McpLaunch {
  function parse<Value>(schema: z.ZodType<Value>): Value {
    const { data, error } = schema.safeParse(written);
    if (!error) return data;
    throw new UsageError(`In ${source}, ${oneLine(problemsOf(error), 300)}.`);
  }
  const { type, url } = parse(kindSchema);
  return type === 'stdio' || (!type && url === undefined) ? parse(stdioSchema) : parse(httpSchema);
}

/** Fills in `${VAR}` and `${VAR:-default}`. */
export function expandLaunch(launch: McpLaunch, env: NodeJS.ProcessEnv): McpLaunch {
  const expand = (value: string): string =>
    value.replace(/\$\{([A-Za-z_]\w*)(?::-([^}]*))?\}/g, (_, name: string, fallback?: string) => {
      const given = Object.hasOwn(env, name) ? env[name] : undefined;
      const filled = fallback === undefined ? given : given || fallback;
      if (filled !== undefined) return filled;
      throw new UsageError(`${name} is not set. Set it, or give a default: \${${name}:-value}.`);
    });
  const expandAll = (values: Record<string, string>): Record<string, string> =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, expand(value)]));

  if ('command' in launch) {
    const { command, args } = launch;
    return { ...launch, command: expand(command), args: args.map(expand), env: expandAll(launch.env) };
  }
  const url = expand(launch.url);
  if (!/^https?:\/\//i.test(url) || !URL.canParse(url))
    throw new UsageError('Its url must start with http:// or https://.');
  return { ...launch, url, headers: expandAll(launch.headers) };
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
