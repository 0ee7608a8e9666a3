import { isAzure } from '../config/presets.ts';
import type { Endpoint } from '../protocol/endpoint.ts';

type ModelServer = Omit<Endpoint, 'model'>;

/** What every request to this server carries, the key included. The user's own headers win. */
export function headersFor(server: ModelServer): Record<string, string> {
  const headers = { 'user-agent': 'baton', ...keyHeader(server), ...server.headers };
  if (server.provider !== 'anthropic') return headers;
  // The provider adds the user's betas to those that a request needs.
  const rest = Object.entries(headers).filter(([name]) => name !== 'anthropic-beta');
  return { 'anthropic-version': '2023-06-01', ...Object.fromEntries(rest) };
}

function keyHeader(server: ModelServer): Record<string, string> {
  const { provider, apiKey } = server;
  if (!apiKey) return {};
  if (provider === 'anthropic') return { 'x-api-key': apiKey };
  // Azure has its own header for a key, and takes an Entra ID token, which is a JWT, as a bearer's.
  if (isAzure(server) && !apiKey.startsWith('eyJ')) return { 'api-key': apiKey };
  return { authorization: `Bearer ${apiKey}` };
}
