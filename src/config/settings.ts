import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { AgentLimits } from '../protocol/child.ts';
import type { Endpoint } from '../protocol/endpoint.ts';
import type { ApprovalMode } from '../protocol/event.ts';
import type { MemberLimits } from '../protocol/team.ts';
import { type Rules, ruleSchema } from '../protocol/rules.ts';
import { UsageError } from '../system/errors.ts';
import { readConfigFile } from './config-file.ts';
import { endpointOf, expandProfiles, keysOf, profileEndpoints, profilesOf, serverOf } from './endpoints.ts';
import { type Layer, strongest } from './layers.ts';
import { VARIABLES } from './environment.ts';
import type { Paths } from './paths.ts';
import { findRepositoryRoot, foldersDownTo } from '../system/repository.ts';
import { type ImportedSetup, importSetup } from './imported/setup.ts';
import { loadPlugins, type Plugin, pluginLayers } from './plugins/load.ts';
import { deadRules } from './rule-check.ts';
import { type AcpAgent, type Config, parseConfig, type SandboxSettings } from './schema.ts';
import { type WebSearch, webSearchOf } from './web-search.ts';
import { guardsOf, NOT_TRUSTED, withoutTrust } from './trust.ts';

interface Withheld {
  path: string;
  keys: string[];
}

export interface Settings {
  /** Absent when no model is configured. */
  endpoint?: Endpoint;
  profiles: Map<string, Endpoint>;
  /** Every API key that is known, for keeping out of sight. */
  keys: string[];
  /** Those of them that the settings name, or that a model in use is called with. */
  ownKeys: string[];
  /** Who answers in a new session. */
  agent: string;
  /** The agents and profiles that go on at a usage limit, in order. */
  fallback: string[];
  approval: ApprovalMode;
  /** The rules of all sources together. */
  permissions: Rules;
  sandbox: SandboxSettings;
  /** What becomes of a session with work when its last terminal goes away. */
  onHangUp: 'keep' | 'stop';
  /** The command that prepares a new worktree. */
  worktreeSetup?: string;
  /** The other machines whose sessions are listed, by name. */
  machines: Map<string, { launcher: string[] }>;
  agentLimits: AgentLimits;
  /** Absent when team mode is off. */
  teamLimits?: MemberLimits;
  /** The agents that the user added, by name. */
  acpAgents: Map<string, AcpAgent>;
  /** Each source as it was given, for the extensions that check their own part of it. */
  layers: Layer[];
  webSearch?: WebSearch;
  /** The enabled plugins, Claude Code's among them. */
  plugins: Plugin[];
  imported: ImportedSetup;
  /** Whether each turn brings matching past sessions with it. */
  autoRecall: boolean;
  /** Absent when memory is off. `folder` is where the project's notes were moved to. */
  memory?: { folder?: string };
  /** Whether the project's own files may define what runs. */
  trusted: boolean;
  /** The project's settings that wait for trust. */
  withheld?: Withheld;
  /** Settings that were given but have no effect, and why. */
  warnings: string[];
}

export interface SettingsSources {
  flags: { model?: string; baseUrl?: string; approval?: string; allow?: string[]; deny?: string[] };
  env: NodeJS.ProcessEnv;
  paths: Paths;
  workspace: string;
  /** Whether the project's own settings may change the endpoint and loosen approvals. */
  trusted?: boolean;
}

const DEFAULT_APPROVAL = 'prompt';

/** Flags beat variables, which beat the project's file, which beats the user's. Rejects with a `UsageError`. */
export async function loadSettings(sources: SettingsSources): Promise<Settings> {
  const { env, paths } = sources;
  const { layers, own, withheld, imported, plugins, warnings } = await readLayers(sources);
  const forEndpoint = expandProfiles(layers, profilesOf(layers));
  const endpoint = endpointOf(forEndpoint, env);
  const profiles = profileEndpoints(layers, env);
  const inUse = [endpoint, ...profiles.values()].flatMap((each) => each?.apiKey ?? []);
  return {
    endpoint,
    profiles,
    keys: keysOf(layers, env),
    ownKeys: [...keysOf(layers, env, []), ...inUse],
    agent: strongest(layers, 'agent') ?? 'baton',
    fallback: strongest(layers, 'fallback') ?? [],
    approval: strongest(layers, 'approval') ?? DEFAULT_APPROVAL,
    permissions: rulesOf(layers),
    sandbox: {
      allowedDomains: layers.flatMap(({ config }) => config.sandbox?.allowed_domains ?? []),
      writable: layers.flatMap(({ config }) => config.sandbox?.writable ?? []),
    },
    onHangUp: strongest(layers, 'on_hangup') ?? 'keep',
    worktreeSetup: strongest(layers, 'worktree')?.setup,
    machines: new Map(layers.toReversed().flatMap(({ config }) => Object.entries(config.machines ?? {}))),
    agentLimits: {
      concurrent: strongest(layers, 'max_agents') ?? 4,
      depth: strongest(layers, 'max_agent_depth') ?? 2,
    },
    teamLimits: teamLimitsOf(layers),
    acpAgents: new Map(layers.toReversed().flatMap(({ config }) => Object.entries(config.acp_agents ?? {}))),
    layers,
    webSearch: webSearchOf(layers, env),
    plugins,
    imported,
    autoRecall: strongest(layers, 'auto_recall') ?? false,
    memory: strongest(layers, 'memory') === false ? undefined : { folder: strongest(layers, 'memory_dir') },
    trusted: sources.trusted ?? false,
    withheld,
    warnings: [
      ...(withheld ? [`Ignored ${withheld.keys.join(', ')} in ${withheld.path}: ${NOT_TRUSTED}`] : []),
      ...deadRules(own),
      ...warnings,
      ...halfConfigured(forEndpoint, paths.configFile),
    ],
  };
}

/** The allow rules that an agent would follow if it ran alone. They need no `claude_setup` while it answers. */
export function allowedBy(agent: string, { imported }: Settings): Rules {
  return rulesOf(imported.offered.filter(({ runBy }) => runBy === agent));
}

function rulesOf(layers: Layer[]): Rules {
  const ask = layers.flatMap(({ config }) => config.permissions?.ask ?? []);
  const projects = layers.flatMap(({ project, config }) =>
    project
      ? Object.values(config.permissions ?? {}).flatMap((rules) => rules.map((rule) => [rule, project]))
      : [],
  );
  return {
    allow: layers.flatMap(({ config }) => config.permissions?.allow ?? []),
    deny: layers.flatMap(({ config }) => config.permissions?.deny ?? []),
    ...(ask.length > 0 && { ask }),
    ...(projects.length > 0 && { projects: Object.fromEntries(projects) }),
  };
}

function teamLimitsOf(layers: Layer[]): MemberLimits | undefined {
  const given = layers.reduce<Config['team_mode']>(
    (stronger, { config }) => ({ ...config.team_mode, ...stronger }),
    {},
  );
  if (given?.enabled === false) return undefined;
  return {
    members: given?.max_members ?? 8,
    messages: given?.max_messages ?? 10_000,
    turns: given?.max_turns ?? 500,
    minutes: given?.max_minutes ?? 120,
  };
}

interface AllLayers extends Pick<Settings, 'layers' | 'withheld' | 'imported' | 'plugins' | 'warnings'> {
  /** Those from baton's flags, variables and files. */
  own: Layer[];
}

/** baton's own settings beat those of other agents, which beat plugins'. `agreed` stands in for `claude_setup`. */
export async function readLayers(sources: SettingsSources, agreed?: boolean): Promise<AllLayers> {
  const { env, paths, workspace, trusted = false } = sources;
  const [{ layers: own, withheld }, { plugins, warnings }] = await Promise.all([
    readOwnLayers(sources),
    loadPlugins({ ...sources, trusted }),
  ]);
  const fromPlugins = pluginLayers(plugins);
  const imported = await importSetup(
    { env, home: paths.home, workspace, trusted },
    agreed ?? strongest(own, 'claude_setup'),
    fromPlugins.filter(({ runBy }) => runBy),
  );
  return {
    layers: [...own, ...imported.layers, ...fromPlugins.filter(({ runBy }) => !runBy)],
    own,
    withheld,
    imported,
    plugins,
    warnings: [...imported.files.flatMap((file) => file.warnings), ...warnings],
  };
}

/** baton's own settings. */
async function readOwnLayers(sources: SettingsSources): Promise<{ layers: Layer[]; withheld?: Withheld }> {
  const given = [
    { source: 'flags', config: fromFlags(sources.flags) },
    { source: 'environment', config: fromVariables(sources.env) },
  ];
  const { configFile } = sources.paths;
  const user = await readConfigFile(configFile);
  const { layers, withheld } = await fromProject(sources, configFile, user);
  return { layers: [...given, ...layers, { source: configFile, config: user }], withheld };
}

function fromFlags({ model, baseUrl, approval, allow, deny }: SettingsSources['flags']): Config {
  const config = fromNamed([
    ['model', '--model', model],
    ['base_url', '--base-url', baseUrl],
    ['approval', '--approval', approval],
  ]);
  if (!allow && !deny) return config;
  return {
    ...config,
    permissions: { allow: parseRules('--allow', allow), deny: parseRules('--deny', deny) },
  };
}

function parseRules(flag: string, given: string[] = []): string[] {
  return given.map((text) => {
    const { data, error } = ruleSchema.safeParse(text);
    if (error) throw new UsageError(`${flag} ${JSON.stringify(text)} ${error.issues[0]?.message}.`);
    return data;
  });
}

function fromVariables(env: NodeJS.ProcessEnv): Config {
  return fromNamed(Object.entries(VARIABLES).map(([key, name]) => [key, name, env[name]]));
}

function fromNamed(entries: [key: string, name: string, value: string | undefined][]): Config {
  const set = entries.filter(([, , value]) => value?.trim());
  const names = new Map(set.map(([key, name]) => [key, name]));
  const values = Object.fromEntries(set.map(([key, , value]) => [key, value]));
  return parseConfig(values, ([key]) => names.get(String(key)) ?? String(key));
}

/**
 * The nearest `.baton/config.yaml` that sets anything, from the workspace up to the repository's root. Of those further
 * up only the deny and ask rules count, so that starting in a sub-folder lifts none.
 */
async function fromProject(
  { workspace, trusted }: SettingsSources,
  userFile: string,
  user: Config,
): Promise<{ layers: Layer[]; withheld?: Withheld }> {
  const found: Layer[] = [];
  for (const folder of foldersDownTo(workspace, findRepositoryRoot(workspace)).toReversed()) {
    const source = join(folder, '.baton', 'config.yaml');
    // With BATON_HOME=~/.baton, the user's own file looks like a project's from their home folder.
    const config = source === userFile ? {} : await readConfigFile(source);
    if (Object.keys(config).length > 0) found.push({ source, config, project: await realpath(folder) });
  }
  const [nearest, ...further] = found;
  if (!nearest) return { layers: [] };
  const denials = further.map((layer) => ({
    ...layer,
    config: { permissions: guardsOf(layer.config) },
  }));
  if (trusted) return { layers: [nearest, ...denials] };
  const { allowed, ignored } = withoutTrust(nearest.config, user.approval ?? DEFAULT_APPROVAL);
  return {
    layers: [{ ...nearest, config: allowed }, ...denials],
    withheld: ignored.length > 0 ? { path: nearest.source, keys: ignored } : undefined,
  };
}

function halfConfigured(layers: Layer[], userFile: string): string[] {
  const hasModel = strongest(layers, 'model') !== undefined;
  const hasServer = serverOf(layers) !== undefined;
  if (hasModel === hasServer) return [];
  return [
    hasModel
      ? `A model is set, but not its server. Add --base-url, ${VARIABLES.base_url}, or base_url in ${userFile}.`
      : `A server is set, but no model. Add --model, ${VARIABLES.model}, or model in ${userFile}.`,
  ];
}
