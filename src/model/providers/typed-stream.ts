import type { LanguageModelV3StreamPart as StreamPart } from '@ai-sdk/provider';
import { z } from 'zod';
import { StreamError } from '../stream-error.ts';

const eventSchema = z
  .object({
    type: z.string().optional(),
    error: z.unknown().optional(),
    response: z.object({ error: z.unknown().optional() }).nullish(),
  })
  .catch({});

const LAST_EVENTS = new Set(['message_stop', 'response.completed', 'response.incomplete']);

/**
 * Passes on what an SDK made of a Responses or Messages stream, with `includeRawChunks` on. An SDK may call a stream
 * that erred or broke off finished, and OpenAI's lets a call outrank a refusal.
 */
export async function* checkTypedStream(parts: AsyncIterable<StreamPart>): AsyncGenerator<StreamPart> {
  let finished = false;
  let refused = false;
  for await (const part of parts) {
    if (part.type === 'raw') {
      const { type = '', error, response } = eventSchema.parse(part.rawValue);
      if (error || type === 'error') throw new StreamError(error ?? part.rawValue);
      if (type === 'response.failed') throw new StreamError(response?.error ?? 'the reply ended in an error');
      finished ||= LAST_EVENTS.has(type);
      refused ||= type.startsWith('response.refusal');
    } else if (part.type !== 'finish') yield part;
    else if (refused) yield { ...part, finishReason: { unified: 'content-filter', raw: 'refusal' } };
    else if (finished) yield part;
  }
}
