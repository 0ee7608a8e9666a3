import type { Endpoint } from '../protocol/endpoint.ts';

/** A route of the server's API. The base URL's query, such as Azure's `api-version`, stays at the end. */
export function urlOf(
  { baseUrl }: Pick<Endpoint, 'baseUrl'>,
  route: string,
  query: Record<string, string> = {},
): string {
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(/\/$/, '') + route;
  for (const [name, value] of Object.entries(query)) url.searchParams.set(name, value);
  return url.href;
}

/** Anthropic lists 20 models unless asked for more. */
export function listingUrl(server: Pick<Endpoint, 'provider' | 'baseUrl'>): string {
  return urlOf(server, '/models', server.provider === 'anthropic' ? { limit: '1000' } : {});
}
