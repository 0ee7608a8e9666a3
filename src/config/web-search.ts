import { type Layer, strongest } from './layers.ts';

export interface WebSearch {
  engine: 'provider' | 'searxng' | 'brave';
  url?: string;
  apiKey?: string;
}

/** Absent unless it is configured: a search sends the model's words to a third party. */
export function webSearchOf(layers: Layer[], env: NodeJS.ProcessEnv): WebSearch | undefined {
  const given = strongest(layers, 'web_search');
  if (!given) return undefined;
  const { engine, url, api_key: key, api_key_env: variable = 'BRAVE_API_KEY' } = given;
  return { engine, url, apiKey: engine === 'brave' ? (key ?? env[variable]?.trim()) : undefined };
}
