import { z } from 'zod';
import { StreamError } from '../stream-error.ts';
import { appendDetail, type ReasoningDetail, reasoningDetailSchema } from './reasoning-details.ts';
import { type EventBatches, formatEvent, parseEvent } from './transport.ts';

const fragmentSchema = z.looseObject({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.looseObject({ name: z.string().nullish() }).nullish(),
});
type Fragment = z.infer<typeof fragmentSchema>;

const deltaSchema = z.object({
  content: z.unknown().optional(),
  refusal: z.unknown().optional(),
  reasoning: z.string().nullish(),
  reasoning_content: z.string().nullish(),
  reasoning_details: z.array(reasoningDetailSchema).nullish().catch(undefined),
  tool_calls: z.array(fragmentSchema).nullish(),
});

const chunkSchema = z.object({
  choices: z.array(z.object({ delta: deltaSchema.nullish(), finish_reason: z.string().nullish() })).nullish(),
  usage: z.unknown().optional(),
  error: z.unknown().optional(),
});

/**
 * Rewrites each server's dialect of the chat stream into the one that the SDK reads correctly. It also
 * joins the words that arrive together, because the SDK spends far more on an event than on its text.
 */
export class ChatStreamMender {
  sentReasoningContent = false;
  readonly reasoningDetails: ReasoningDetail[] = [];

  #output = '';
  #words = { field: 'content', text: '' };
  #finished = false;
  #calls = 0;
  /** The number of the call that a fragment with this index, or this index and id, belongs to. */
  readonly #callNumbers = new Map<string, number>();

  async *mend(batches: EventBatches): AsyncGenerator<Uint8Array> {
    for await (const batch of batches) {
      for (const data of batch) this.#read(data);
      yield* this.#drain();
    }
    if (!this.#finished) throw new StreamError('the reply ended before it was complete');
  }

  #read(data: string): void {
    if (data === '[DONE]') return this.#finish('stop');
    const { choices, usage, error } = parseEvent(data, chunkSchema);
    if (error) throw new StreamError(error);
    const { delta, finish_reason: finishReason } = choices?.[0] ?? {};
    if (delta) this.#readDelta(delta);
    if (finishReason) this.#finish(finishReason);
    if (usage) this.#write({ choices: [], usage });
  }

  #readDelta(delta: z.infer<typeof deltaSchema>): void {
    if (delta.reasoning_content) this.sentReasoningContent = true;
    for (const piece of delta.reasoning_details ?? []) appendDetail(this.reasoningDetails, piece);
    this.#say('reasoning', delta.reasoning_content || delta.reasoning);
    this.#say('content', delta.content);
    this.#say('content', delta.refusal);
    if (Array.isArray(delta.content)) this.#write({ choices: [{ delta: { content: delta.content } }] });
    if (delta.tool_calls?.length) {
      const fragments = delta.tool_calls.map((each) => ({
        ...each,
        index: this.#numberOf(each),
        function: each.function ?? {},
      }));
      this.#write({ choices: [{ delta: { tool_calls: fragments } }] });
    }
  }

  /** Some servers give every call the same index, or none. A name under a new id starts a new call. */
  #numberOf({ index, id, function: target }: Fragment): number {
    const [byIndex, byId] = [`${index}`, `${index} ${id}`];
    const mayStart = target?.name && (id || index == null);
    const known = this.#callNumbers.get(byId) ?? (mayStart ? undefined : this.#callNumbers.get(byIndex));
    const number = known ?? this.#calls++;
    this.#callNumbers.set(byIndex, number);
    if (id) this.#callNumbers.set(byId, number);
    return number;
  }

  #finish(reason: string): void {
    if (reason === 'error') throw new StreamError('the reply ended in an error');
    if (!this.#finished) this.#write({ choices: [{ finish_reason: reason }] });
    this.#finished = true;
  }

  #say(field: string, text: unknown): void {
    if (typeof text !== 'string' || text === '') return;
    if (field !== this.#words.field) this.#writeWords();
    this.#words = { field, text: this.#words.text + text };
  }

  #writeWords(): void {
    const { field, text } = this.#words;
    if (text) this.#output += formatEvent({ choices: [{ delta: { [field]: text } }] });
    this.#words.text = '';
  }

  #write(chunk: object): void {
    this.#writeWords();
    this.#output += formatEvent(chunk);
  }

  *#drain(): Generator<Uint8Array> {
    this.#writeWords();
    const output = this.#output;
    this.#output = '';
    if (output) yield Buffer.from(output);
  }
}
