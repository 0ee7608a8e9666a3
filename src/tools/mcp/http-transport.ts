import type { IncomingHttpHeaders } from 'node:http';
import { Readable } from 'node:stream';
import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import type { FetchLike } from '@modelcontextprotocol/sdk/shared/transport.js';
import type { HttpLaunch } from '../../config/extensions/mcp-servers.ts';
import { createHttp, type Http, ResponseError } from '../../model/http.ts';

export function httpTransport(launch: HttpLaunch, env: NodeJS.ProcessEnv): StreamableHTTPClientTransport {
  const fetch = fetchOver(createHttp(env), launch.headers);
  return new StreamableHTTPClientTransport(new URL(launch.url), { fetch });
}

/** Unlike Node's `fetch`, this obeys the proxy variables, and takes no header along a redirect. */
function fetchOver(http: Http, own: Record<string, string>): FetchLike {
  return async (url, { method, headers, body, signal } = {}) => {
    try {
      const incoming = await http(String(url), {
        method,
        headers: { ...own, ...Object.fromEntries(new Headers(headers)) },
        body: typeof body === 'string' ? body : undefined,
        signal: signal ?? undefined,
      });
      const init = { status: incoming.statusCode, headers: headersOf(incoming.headers) };
      if (init.status !== 204) return new Response(Readable.toWeb(incoming) as ReadableStream, init);
      incoming.resume();
      return new Response(undefined, init);
    } catch (error) {
      if (error instanceof ResponseError)
        return new Response(error.body || undefined, { status: error.status });
      throw error;
    }
  };
}

function headersOf(headers: IncomingHttpHeaders): [string, string][] {
  return Object.entries(headers).map(([name, value]) => [name, String(value)]);
}
