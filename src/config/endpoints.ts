import { DEFAULT_BASE_URLS, type Endpoint } from '../protocol/endpoint.ts';
import { type Layer, strongest } from './layers.ts';
import { PRESETS } from './presets.ts';
import type { Profile } from './schema.ts';
import { hideInLog } from '../system/log.ts';
import { webSearchOf } from './web-search.ts';

/** Every profile, by name. A stronger file's replaces a weaker one's whole. */
export function profilesOf(layers: Layer[]): Map<string, Profile> {
  return new Map(layers.toReversed().flatMap(({ config }) => Object.entries(config.profiles ?? {})));
}

/**
 * The layers that decide the endpoint, with each `model` that names a profile replaced by that profile.
 * Nothing weaker counts past a profile with its own server, so no other server's key can reach it.
 */
export function expandProfiles(layers: Layer[], profiles: Map<string, Profile>): Layer[] {
  const expanded: Layer[] = [];
  for (const layer of layers) {
    const { model: name, ...rest } = layer.config;
    const profile = name === undefined ? undefined : profiles.get(name);
    if (!profile) {
      expanded.push(layer);
      continue;
    }
    const server = profile.base_url ?? (profile.provider && DEFAULT_BASE_URLS[profile.provider]);
    const own = { source: `profile ${name}`, config: { ...profile, base_url: server } };
    const beside = { ...layer, config: rest };
    // `--model work --base-url …` adjusts the profile, but a file's other keys may be left from another server.
    const isFile = layer.source.endsWith('.yaml');
    if (!isFile) expanded.push(beside);
    expanded.push(own);
    if (server) break;
    if (isFile) expanded.push(beside);
  }
  return expanded;
}

export function serverOf(layers: Layer[]): string | undefined {
  return (
    strongest(layers, 'base_url') ?? DEFAULT_BASE_URLS[strongest(layers, 'provider') ?? 'openai-compatible']
  );
}

/** Takes layers whose profiles are expanded. */
export function endpointOf(layers: Layer[], env: NodeJS.ProcessEnv): Endpoint | undefined {
  const model = strongest(layers, 'model');
  const baseUrl = serverOf(layers);
  if (!model || !baseUrl) return undefined;
  // A key or header saved for one server must not go to another, nor one model's limits apply to another.
  const forServer = layers.filter(({ config }) => (config.base_url ?? baseUrl) === baseUrl);
  const forModel = forServer.filter(({ config }) => (config.model ?? model) === model);
  const preset = PRESETS.find((each) => each.baseUrl === baseUrl);
  const keyed = forServer.find(({ config }) => config.api_key ?? config.api_key_env)?.config;
  const keyVariable = keyed?.api_key_env ?? preset?.keyVariable;
  return {
    provider: strongest(forServer, 'provider') ?? preset?.provider ?? 'openai-compatible',
    model,
    baseUrl,
    apiKey: keyed?.api_key ?? ((keyVariable && env[keyVariable]?.trim()) || undefined),
    headers: strongest(forServer, 'headers'),
    contextWindow: strongest(forModel, 'context_window'),
    maxOutputTokens: strongest(forModel, 'max_output_tokens'),
    reasoningEffort: strongest(forModel, 'reasoning_effort'),
    temperature: strongest(forModel, 'temperature'),
    topP: strongest(forModel, 'top_p'),
  };
}

/** What each profile stands for. One that names no server uses that of the other settings. */
export function profileEndpoints(layers: Layer[], env: NodeJS.ProcessEnv): Map<string, Endpoint> {
  const profiles = profilesOf(layers);
  const endpoints = new Map<string, Endpoint>();
  for (const model of profiles.keys()) {
    const endpoint = endpointOf(
      expandProfiles([{ source: 'flags', config: { model } }, ...layers], profiles),
      env,
    );
    if (endpoint) endpoints.set(model, endpoint);
  }
  return endpoints;
}

/** Every key that the settings hold or point to, and those in the variables of `presets`. */
export function keysOf(layers: Layer[], env: NodeJS.ProcessEnv, presets = PRESETS): string[] {
  const holders = layers.flatMap(({ config }) => [config, ...Object.values(config.profiles ?? {})]);
  const variables = [...holders.map((each) => each.api_key_env), ...presets.map((each) => each.keyVariable)];
  const keys = [
    ...holders.flatMap((each) =>
      secretsOf({ apiKey: each.api_key, headers: each.headers, baseUrl: each.base_url }),
    ),
    webSearchOf(layers, env)?.apiKey,
    ...variables.map((name) => name && env[name]?.trim()),
  ];
  const known = keys.flatMap((key) => key || []);
  hideInLog(known);
  return known;
}

/** These name the client or a feature. Hiding their values would blank out innocent text. */
const PUBLIC_HEADER =
  /^(accept|content-type|user-agent|(http-)?referer|x-title|anthropic-(beta|version)|openai-beta)$/;
const SECRET_PARAMETER = /key|token|secret|^(code|sig)$/i;

/** Whatever may let someone in to a server: its key, its headers' values, and a key in its URL's query. */
export function secretsOf({ apiKey, headers = {}, baseUrl }: Partial<Endpoint>): string[] {
  const query = baseUrl ? [...new URL(baseUrl).searchParams] : [];
  return [
    ...(apiKey ? [apiKey] : []),
    ...Object.entries(headers).flatMap(([name, value]) =>
      PUBLIC_HEADER.test(name) ? [] : value.replace(/^(bearer|basic|token) +/i, ''),
    ),
    ...query.flatMap(([name, value]) => (SECRET_PARAMETER.test(name) ? value : [])),
  ];
}

/** Another model on the same server, without the first one's limits. */
export function withModel(endpoint: Endpoint, model: string): Endpoint {
  const { provider, baseUrl, apiKey, headers } = endpoint;
  return model === endpoint.model ? endpoint : { provider, baseUrl, apiKey, headers, model };
}
