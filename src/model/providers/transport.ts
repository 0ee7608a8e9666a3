import type { IncomingMessage } from 'node:http';
import { ReadableStream } from 'node:stream/web';
import { createParser } from 'eventsource-parser';
import { headersFor } from '../headers.ts';
import { MAX_ERROR_BYTES, ResponseError } from '../http.ts';
import { StreamError } from '../stream-error.ts';
import { gathered } from './gather.ts';
import type { Connection } from './provider.ts';

const MAX_EVENT_LENGTH = 32 * 1024 * 1024;

/** The data of a response's events, grouped as they arrived. */
export type EventBatches = AsyncIterable<string[]>;

/** A `fetch` for an SDK model. It goes through our HTTP client, and the SDK reads what `mend` makes of the events. */
export function streamingFetch(
  { endpoint, http }: Connection,
  mend: (batches: EventBatches) => AsyncIterable<Uint8Array>,
): typeof fetch {
  return async (url, init) => {
    const response = await http(String(url), {
      headers: { ...Object.fromEntries(new Headers(init?.headers)), ...headersFor(endpoint) },
      body: String(init?.body),
      signal: init?.signal ?? undefined,
    });
    return new Response(ReadableStream.from(mend(eventsOf(response))));
  };
}

export function parseEvent<Event>(data: string, schema: { parse(value: unknown): Event }): Event {
  try {
    return schema.parse(JSON.parse(data));
  } catch {
    throw new StreamError('part of the reply could not be read');
  }
}

export function formatEvent(event: object): string {
  return `data: ${JSON.stringify(event)}\n\n`;
}

async function* eventsOf(response: IncomingMessage): EventBatches {
  const batch: string[] = [];
  let unparsed = 0;
  const parser = createParser({
    onEvent({ data }) {
      unparsed = 0;
      if (data.trim()) batch.push(data.trim());
    },
  });
  for await (const chunk of textOf(response)) {
    unparsed += chunk.length;
    if (unparsed > MAX_EVENT_LENGTH)
      throw new StreamError('one event of the reply is over the limit of 32 MB');
    parser.feed(chunk);
    yield batch.splice(0);
  }
  // The last event may lack its blank line.
  parser.feed('\n\n');
  yield batch;
}

/** Goes by the first character, since servers mislabel streams: a 200 that holds a page or plain JSON is a failure. */
async function* textOf(response: IncomingMessage): AsyncGenerator<string> {
  let start = '';
  let isStream = false;
  for await (const chunk of gathered(response)) {
    isStream ||= /^\s*[^\s{<]/.test((start += chunk));
    if (isStream) yield chunk;
    else if (start.length > MAX_ERROR_BYTES) break;
  }
  if (!isStream && start.trim()) throw new ResponseError(response, start);
}
