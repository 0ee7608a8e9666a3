import type { IncomingHttpHeaders } from 'node:http';
import type { Socket } from 'node:net';
import type { Readable } from 'node:stream';
import type { ReadableStream } from 'node:stream/web';
import got, { type Method, type PlainResponse } from 'got';
import { proxyOptions } from './proxy.ts';

export interface HttpRequest {
  headers: Record<string, string>;
  method?: string;
  /** Makes it a POST, unless `method` says otherwise. */
  body?: string;
  signal?: AbortSignal;
  /** Not for event streams, whose words a compressor would hold back. */
  compressed?: boolean;
  /** Fails with got's `TimeoutError` after a silence this long. */
  idleMs?: number;
}

export interface HttpResponse {
  status: number;
  headers: IncomingHttpHeaders;
  body: Readable;
  socket: Socket;
  /** Whether all of the body has arrived, read or not. The socket may then serve another request. */
  isComplete(): boolean;
}

/**
 * Every request that baton makes. Resolves once the response has begun, whatever its status. Obeys the proxy
 * variables, and follows no redirect, so that a key goes only where it was meant to.
 */
export async function send(url: URL, request: HttpRequest, env: NodeJS.ProcessEnv): Promise<HttpResponse> {
  const { headers, signal, compressed = false, idleMs } = request;
  const method = (request.method ?? (request.body === undefined ? 'GET' : 'POST')) as Method;
  const body = got.stream(headers.authorization ? withoutLogin(url) : url, {
    method,
    headers: { 'user-agent': 'baton', ...headers },
    // Without a body, got waits for one to be piped in.
    body: method === 'GET' ? undefined : (request.body ?? ''),
    signal,
    ...(await proxyOptions(url, env)),
    decompress: compressed,
    timeout: { socket: idleMs },
    followRedirect: false,
    throwHttpErrors: false,
  });
  // Until it is destroyed it listens to the signal, which may serve a thousand more requests.
  body.on('end', () => body.destroy());
  return new Promise((resolve, reject) => {
    body.on('error', reject).on('response', (response: PlainResponse) => {
      const { statusCode: status, socket } = response;
      resolve({ status, headers: response.headers, body, socket, isComplete: () => response.complete });
    });
  });
}

/** got would send a URL's login in place of the key. */
function withoutLogin({ origin, pathname, search }: URL): string {
  return origin + pathname + search;
}

type FetchResult = Pick<HttpResponse, 'status' | 'headers'> & { body: ReadableStream };

/** For the SDKs, which take a `fetch`. Node's own would ignore the proxy, and give up on a silent server. */
export function asFetch(answer: (url: URL, request: HttpRequest) => Promise<FetchResult>): typeof fetch {
  return async (url, { method, headers, body, signal } = {}) => {
    const response = await answer(new URL(String(url)), {
      method,
      headers: Object.fromEntries(new Headers(headers)),
      body: body?.toString(),
      signal: signal ?? undefined,
    });
    return new Response(response.status === 204 ? undefined : response.body, {
      status: response.status,
      headers: Object.entries(response.headers).map(([name, value]): [string, string] => [
        name,
        String(value),
      ]),
    });
  };
}
