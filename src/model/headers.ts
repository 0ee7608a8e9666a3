import type { Endpoint } from '../protocol/endpoint.ts';

/** What every request to this server carries, the key included. */
export function headersFor({ provider, apiKey }: Omit<Endpoint, 'model'>): Record<string, string> {
  const own: Record<string, string> =
    provider === 'anthropic'
      ? { 'anthropic-version': '2023-06-01', ...(apiKey && { 'x-api-key': apiKey }) }
      : { ...(apiKey && { authorization: `Bearer ${apiKey}` }) };
  return { 'user-agent': 'baton', ...own };
}
