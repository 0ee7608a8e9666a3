import { z } from 'zod';
import { StreamError } from '../stream-error.ts';
import { type EventBatches, formatEvent, parseEvent } from './transport.ts';

const eventSchema = z.looseObject({
  type: z.string().optional(),
  error: z.unknown().optional(),
  response: z.looseObject({ error: z.unknown().optional() }).nullish(),
});

const LAST_EVENTS = new Set(['message_stop', 'response.completed', 'response.incomplete']);

/** Passes on a Responses or Messages stream, and fails one that errs or breaks off: an SDK may call that finished. */
export async function* checkTypedStream(batches: EventBatches): AsyncGenerator<Uint8Array> {
  let finished = false;
  for await (const batch of batches) {
    let output = '';
    for (const data of batch) {
      // Gateways add the chat API's marker.
      if (data === '[DONE]') continue;
      const event = parseEvent(data, eventSchema);
      if (event.error || event.type === 'error') throw new StreamError(event.error ?? event);
      if (event.type === 'response.failed') {
        throw new StreamError(event.response?.error ?? 'the reply ended in an error');
      }
      finished ||= LAST_EVENTS.has(event.type ?? '');
      output += formatEvent(event);
    }
    if (output) yield Buffer.from(output);
  }
  if (!finished) throw new StreamError('the reply ended before it was complete');
}
