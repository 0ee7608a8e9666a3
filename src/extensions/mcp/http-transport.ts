import { Readable } from 'node:stream';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { HttpLaunch } from './load.ts';
import { asFetch, send } from '../../system/http.ts';

export function httpTransport(launch: HttpLaunch, env: NodeJS.ProcessEnv): StreamableHTTPClientTransport {
  const fetch = asFetch(async (url, request) => {
    const response = await send(url, { ...request, headers: { ...launch.headers, ...request.headers } }, env);
    return { ...response, body: Readable.toWeb(response.body) };
  });
  return new StreamableHTTPClientTransport(new URL(launch.url), { fetch });
}
