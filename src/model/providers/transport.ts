import { ReadableStream } from 'node:stream/web';
import { createParser } from 'eventsource-parser';
import { asFetch, type HttpRequest } from '../../system/http.ts';
import { headersFor } from '../headers.ts';
import { MAX_ERROR_BYTES, ResponseError } from '../http.ts';
import { StreamError } from '../stream-error.ts';
import { gathered } from './gather.ts';
import type { ProviderContext } from './provider.ts';

const MAX_EVENT_LENGTH = 32 * 1024 * 1024;

/**
 * Sends a request, and gives the text of the event stream that answers it. Goes by the first character, since servers
 * mislabel streams: a 200 that holds a page or plain JSON is a failure.
 */
export async function* streamText(
  { endpoint, http }: ProviderContext,
  url: string,
  request: HttpRequest,
): AsyncGenerator<string> {
  const response = await http(url, { ...request, headers: { ...request.headers, ...headersFor(endpoint) } });
  let start = '';
  let isStream = false;
  let lineLength = 0;
  for await (const chunk of gathered(response)) {
    lineLength = chunk.includes('\n') ? 0 : lineLength + chunk.length;
    if (lineLength > MAX_EVENT_LENGTH)
      throw new StreamError('one event of the reply is over the limit of 32 MB');
    isStream ||= /^\s*[^\s{<[]/.test((start += chunk));
    if (isStream) yield chunk;
    else if (start.length > MAX_ERROR_BYTES) break;
  }
  if (!isStream && start.trim()) throw new ResponseError(response, start);
  // The last event may lack its blank line.
  yield '\n\n';
}

/** The data of a stream's events, grouped as they arrived. */
export async function* eventBatches(text: AsyncIterable<string>): AsyncGenerator<string[]> {
  const batch: string[] = [];
  const parser = createParser({ onEvent: ({ data }) => data.trim() && batch.push(data.trim()) });
  for await (const chunk of text) {
    parser.feed(chunk);
    yield batch.splice(0);
  }
}

/** For an SDK model, which parses the events itself. A failure reaches it as it reads them. */
export function streamingFetch(context: ProviderContext): typeof fetch {
  async function* bytes(url: URL, request: HttpRequest): AsyncGenerator<Uint8Array> {
    for await (const text of streamText(context, url.href, request)) yield Buffer.from(text);
  }
  return asFetch(async (url, request) => ({
    status: 200,
    headers: {},
    body: ReadableStream.from(bytes(url, request)),
  }));
}
