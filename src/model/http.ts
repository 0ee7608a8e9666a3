import { type IncomingHttpHeaders, type IncomingMessage, request as plainRequest } from 'node:http';
import { proxyAgent } from './proxy.ts';

/** A local server can be silent for many minutes while it reads a long prompt. Node's `fetch` gives up after five. */
export const IDLE_MINUTES = 15;
export const MAX_ERROR_BYTES = 64 * 1024;
export const MAX_LISTING_BYTES = 8 * 1024 * 1024;

export interface HttpRequest {
  headers: Record<string, string>;
  method?: string;
  /** Makes it a POST, unless `method` says otherwise. */
  body?: string;
  signal?: AbortSignal;
}

/** Resolves once a successful response has begun. Follows no redirect, so a key goes only where it was meant to. */
export type Http = (url: string, request: HttpRequest) => Promise<IncomingMessage>;

/** The server answered, but not with what was asked for. */
export class ResponseError extends Error {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;

  constructor(response: IncomingMessage, body: string) {
    super(`HTTP ${response.statusCode}`);
    this.status = response.statusCode ?? 0;
    this.headers = response.headers;
    this.body = body;
  }
}

export class IdleError extends Error {}

function ignore(): void {}

export function createHttp(env: NodeJS.ProcessEnv): Http {
  return async (address, { headers, body, signal, method = body === undefined ? 'GET' : 'POST' }) => {
    const url = new URL(address);
    const request = url.protocol === 'https:' ? (await import('node:https')).request : plainRequest;
    const agent = await proxyAgent(url, env);
    const response = await new Promise<IncomingMessage>((resolve, reject) => {
      let begun: IncomingMessage | undefined;
      const outgoing = request(url, { method, headers, agent, signal, timeout: IDLE_MINUTES * 60_000 });
      outgoing.on('response', (incoming) => resolve((begun = incoming)));
      outgoing.on('timeout', () => (begun ?? outgoing).destroy(new IdleError()));
      outgoing.on('error', reject);
      // An abort as the response ends makes the socket fail after Node has stopped listening to it.
      outgoing.on('socket', (socket) => socket.off('error', ignore).on('error', ignore));
      outgoing.end(body);
    });
    if ((response.statusCode ?? 0) >= 300) throw new ResponseError(response, await readBody(response));
    return response;
  };
}

/** The start of a response's text. */
export async function readBody(response: IncomingMessage, limit = MAX_ERROR_BYTES): Promise<string> {
  let body = '';
  for await (const chunk of response.setEncoding('utf8')) {
    body += chunk;
    if (body.length > limit) break;
  }
  return body;
}
