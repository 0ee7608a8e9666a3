import type { IncomingHttpHeaders } from 'node:http';
import { type HttpRequest, type HttpResponse, send } from '../system/http.ts';

export type { HttpRequest };

/** A local server can be silent for many minutes while it reads a long prompt. */
export const IDLE_MINUTES = 15;
export const MAX_ERROR_BYTES = 64 * 1024;
export const MAX_LISTING_BYTES = 8 * 1024 * 1024;

/** A request to a model's server. Resolves once a successful response has begun. */
export type Http = (url: string, request: HttpRequest) => Promise<HttpResponse>;

/** The server answered, but not with what was asked for. */
export class ResponseError extends Error {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: string;

  constructor({ status, headers }: HttpResponse, body: string) {
    super(`HTTP ${status}`);
    this.status = status;
    this.headers = headers;
    this.body = body;
  }
}

export function createHttp(env: NodeJS.ProcessEnv): Http {
  return async (url, request) => {
    const response = await send(new URL(url), { ...request, idleMs: IDLE_MINUTES * 60_000 }, env);
    if (response.status >= 300) throw new ResponseError(response, await readBody(response));
    return response;
  };
}

/** The start of a response's text. */
export async function readBody({ body }: HttpResponse, limit = MAX_ERROR_BYTES): Promise<string> {
  let text = '';
  for await (const chunk of body.setEncoding('utf8')) {
    text += chunk;
    if (text.length > limit) break;
  }
  return text;
}
