import { join } from 'node:path';
import type { AgentLimits } from '../protocol/child.ts';
import type { Endpoint } from '../protocol/endpoint.ts';
import type { ApprovalMode } from '../protocol/event.ts';
import { readConfigFile } from './config-file.ts';
import { VARIABLES } from './environment.ts';
import type { Paths } from './paths.ts';
import { findRepositoryRoot, foldersDownTo } from './repository.ts';
import { type Config, type ConfigKey, parseConfig } from './schema.ts';
import { withoutTrust } from './trust.ts';

export interface Settings {
  /** Absent when no model is configured. */
  endpoint?: Endpoint;
  approval: ApprovalMode;
  agentLimits: AgentLimits;
  /** Whether the project's own files may define what runs. */
  trusted: boolean;
  /** Settings that were given but have no effect, and why. */
  warnings: string[];
}

export interface SettingsSources {
  flags: { model?: string; baseUrl?: string; approval?: string };
  env: NodeJS.ProcessEnv;
  paths: Paths;
  workspace: string;
  /** Whether the project's own settings may change the endpoint and loosen approvals. */
  trusted?: boolean;
}

const DEFAULT_APPROVAL = 'prompt';

/** Flags beat variables, which beat the project's file, which beats the user's. Rejects with a `UsageError`. */
export async function loadSettings(sources: SettingsSources): Promise<Settings> {
  const userFile = join(sources.paths.configDir, 'config.yaml');
  const given = [fromFlags(sources.flags), fromVariables(sources.env)];
  const user = await readConfigFile(userFile);
  const project = await fromProject(sources, userFile, user);
  const layers = [...given, project.config, user];
  return {
    endpoint: endpointOf(layers),
    approval: strongest(layers, 'approval') ?? DEFAULT_APPROVAL,
    agentLimits: {
      concurrent: strongest(layers, 'max_agents') ?? 4,
      depth: strongest(layers, 'max_agent_depth') ?? 2,
    },
    trusted: sources.trusted ?? false,
    warnings: [...project.warnings, ...halfConfigured(layers, userFile)],
  };
}

function fromFlags({ model, baseUrl, approval }: SettingsSources['flags']): Config {
  return fromNamed([
    ['model', '--model', model],
    ['base_url', '--base-url', baseUrl],
    ['approval', '--approval', approval],
  ]);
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

/** The nearest `.baton/config.yaml` that sets anything, from the workspace up to the repository's root. */
async function fromProject(
  { workspace, trusted }: SettingsSources,
  userFile: string,
  user: Config,
): Promise<{ config: Config; warnings: string[] }> {
  const folders = foldersDownTo(workspace, await findRepositoryRoot(workspace));
  for (const folder of folders.toReversed()) {
    const path = join(folder, '.baton', 'config.yaml');
    // With BATON_HOME=~/.baton, the user's own file looks like a project's from their home folder.
    const config = path === userFile ? {} : await readConfigFile(path);
    if (Object.keys(config).length === 0) continue;
    if (trusted) return { config, warnings: [] };
    const { allowed, ignored } = withoutTrust(config, user.approval ?? DEFAULT_APPROVAL);
    const warning = `Ignored ${ignored.join(', ')} in ${path}: this folder is not trusted. Your own settings go in ${userFile}.`;
    return { config: allowed, warnings: ignored.length > 0 ? [warning] : [] };
  }
  return { config: {}, warnings: [] };
}

function strongest<Key extends ConfigKey>(layers: Config[], key: Key): Config[Key] {
  return layers.find((layer) => layer[key] !== undefined)?.[key];
}

function endpointOf(layers: Config[]): Endpoint | undefined {
  const model = strongest(layers, 'model');
  const baseUrl = strongest(layers, 'base_url');
  if (!model || !baseUrl) return undefined;
  // A key saved for one server must not go to another, nor one model's limits apply to another.
  const forServer = layers.filter((layer) => (layer.base_url ?? baseUrl) === baseUrl);
  const forModel = forServer.filter((layer) => (layer.model ?? model) === model);
  return {
    provider: strongest(forServer, 'provider') ?? 'openai-compatible',
    model,
    baseUrl,
    apiKey: strongest(forServer, 'api_key'),
    contextWindow: strongest(forModel, 'context_window'),
    maxOutputTokens: strongest(forModel, 'max_output_tokens'),
  };
}

function halfConfigured(layers: Config[], userFile: string): string[] {
  const hasModel = strongest(layers, 'model') !== undefined;
  const hasServer = strongest(layers, 'base_url') !== undefined;
  if (hasModel === hasServer) return [];
  return [
    hasModel
      ? `A model is set, but not its server. Add --base-url, ${VARIABLES.base_url}, or base_url in ${userFile}.`
      : `A server is set, but no model. Add --model, ${VARIABLES.model}, or model in ${userFile}.`,
  ];
}
