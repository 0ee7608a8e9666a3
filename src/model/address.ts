import type { Endpoint } from '../protocol/endpoint.ts';

/** A route of the server's API. The base URL's query, such as Azure's `api-version`, stays at the end. */
export function urlOf({ baseUrl }: Pick<Endpoint, 'baseUrl'>, route: string): string {
  const url = new URL(baseUrl);
  url.pathname = url.pathname.replace(/\/$/, '') + route;
  return url.href;
}
