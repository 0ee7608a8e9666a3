import type {
  LanguageModelV3FinishReason as FinishReason,
  LanguageModelV3StreamPart as StreamPart,
  LanguageModelV3Usage as Usage,
} from '@ai-sdk/provider';
import { z } from 'zod';
import { StreamError } from '../stream-error.ts';

const reasoningDetailSchema = z.record(z.string(), z.json());
type ReasoningDetail = z.infer<typeof reasoningDetailSchema>;

/** OpenRouter streams a signed thought in pieces, and wants it back whole. Encrypted ones arrive whole. */
function appendDetail(details: ReasoningDetail[], piece: ReasoningDetail): void {
  const last = details.at(-1);
  const continues = last && last.type === piece.type && last.index === piece.index && !last.signature;
  if (!continues || piece.type === 'reasoning.encrypted') return void details.push(piece);
  const field = piece.type === 'reasoning.summary' ? 'summary' : 'text';
  Object.assign(last, piece, { [field]: [last[field], piece[field]].join('') });
}

const fragmentSchema = z.object({
  index: z.number().nullish(),
  id: z.string().nullish(),
  function: z.object({ name: z.string().nullish(), arguments: z.unknown().optional() }).nullish(),
  extra_content: z
    .object({ google: z.object({ thought_signature: z.string() }) })
    .optional()
    .catch(undefined),
});
type Fragment = z.infer<typeof fragmentSchema>;

const textPart = z.object({ text: z.string().default('') });
/** Mistral's reasoning models send these in place of text. */
const contentParts = z.array(textPart.extend({ thinking: z.array(textPart).default([]) }));

const deltaSchema = z.object({
  content: z.union([z.string(), contentParts]).nullish(),
  refusal: z.string().nullish(),
  reasoning: z.string().nullish(),
  reasoning_content: z.string().nullish(),
  reasoning_details: z.array(reasoningDetailSchema).nullish().catch(undefined),
  tool_calls: z.array(fragmentSchema).nullish(),
});

const count = z.number().optional().catch(undefined);
const usageSchema = z.object({
  prompt_tokens: count,
  completion_tokens: count,
  prompt_tokens_details: z.object({ cached_tokens: count }).nullish(),
  prompt_cache_hit_tokens: count,
});

const chunkSchema = z.object({
  choices: z.array(z.object({ delta: deltaSchema.nullish(), finish_reason: z.string().nullish() })).nullish(),
  usage: usageSchema.nullish().catch(undefined),
  error: z.unknown().optional(),
});

const ENDINGS: [FinishReason['unified'], RegExp][] = [
  [
    'stop',
    /^(stop|stop_sequence|end|end_turn|eos|eos_token|completed?|tool_calls?|tool_use|function_call)$/i,
  ],
  ['length', /^(length|max_tokens|max_output_tokens|model_length|model_context_window_exceeded)$/i],
  [
    'content-filter',
    /^(content_filter|refusal|safety|sensitive|recitation|prohibited_content|blocklist|spii|guardrail)/i,
  ],
];

export type ReasoningField = 'reasoning_content' | 'reasoning';

interface StreamedCall {
  id: string;
  name: string;
  input: string;
  signature?: string;
}

/** Reads a chat completions stream, in any server's dialect. */
export class ChatStream {
  /** The server's own name for reasoning, under which it expects to see it again. */
  reasoningField: ReasoningField | undefined;
  readonly reasoningDetails: ReasoningDetail[] = [];

  readonly #parts: StreamPart[] = [];
  readonly #calls: StreamedCall[] = [];
  /** The call that a fragment with this index, or this index and id, belongs to. */
  readonly #callsByKey = new Map<string, StreamedCall>();
  #ending: string | undefined;
  #usage: z.infer<typeof usageSchema> | undefined;

  async *read(batches: AsyncIterable<string[]>): AsyncGenerator<StreamPart> {
    for await (const batch of batches) {
      for (const data of batch) this.#readEvent(data);
      yield* this.#parts.splice(0);
    }
    const raw = this.#ending;
    if (!raw) return;
    for (const { id, name, input, signature } of this.#calls) {
      const providerMetadata = signature ? { google: { thoughtSignature: signature } } : undefined;
      yield { type: 'tool-call', toolCallId: id, toolName: name, input, providerMetadata };
    }
    const unified = ENDINGS.find(([, names]) => names.test(raw))?.[0] ?? 'other';
    yield { type: 'finish', finishReason: { unified, raw }, usage: usageOf(this.#usage) };
  }

  #readEvent(data: string): void {
    if (data === '[DONE]') return void (this.#ending ??= 'stop');
    const { choices, usage, error } = parseChunk(data);
    if (error) throw new StreamError(error);
    const { delta, finish_reason: reason } = choices?.[0] ?? {};
    if (delta) this.#readDelta(delta);
    if (reason === 'error') throw new StreamError('the reply ended in an error');
    if (reason) this.#ending ??= reason;
    this.#usage = usage ?? this.#usage;
  }

  #readDelta(delta: z.infer<typeof deltaSchema>): void {
    if (typeof delta.reasoning_content === 'string') this.reasoningField = 'reasoning_content';
    else if (delta.reasoning) this.reasoningField ??= 'reasoning';
    for (const piece of delta.reasoning_details ?? []) appendDetail(this.reasoningDetails, piece);
    this.#add('reasoning-delta', delta.reasoning_content || delta.reasoning);
    if (Array.isArray(delta.content)) {
      for (const { text, thinking } of delta.content) {
        for (const thought of thinking) this.#add('reasoning-delta', thought.text);
        this.#add('text-delta', text);
      }
    } else this.#add('text-delta', delta.content);
    if (delta.refusal) this.#ending = 'refusal';
    this.#add('text-delta', delta.refusal);
    for (const fragment of delta.tool_calls ?? []) this.#readFragment(fragment);
  }

  #readFragment(fragment: Fragment): void {
    const call = this.#callOf(fragment);
    // Some servers give the arguments as an object.
    const args = fragment.function?.arguments ?? '';
    const input = typeof args === 'string' ? args : JSON.stringify(args);
    call.id ||= fragment.id ?? '';
    call.name ||= fragment.function?.name ?? '';
    call.signature ??= fragment.extra_content?.google.thought_signature;
    call.input += input;
    this.#add('tool-input-delta', input);
  }

  /** Some servers give every call the same index, or none. A name under a new id starts a new call. */
  #callOf({ index, id, function: target }: Fragment): StreamedCall {
    const [byIndex, byId] = [`${index}`, `${index} ${id}`];
    const mayStart = target?.name && (id || index == null);
    let call = this.#callsByKey.get(byId) ?? (mayStart ? undefined : this.#callsByKey.get(byIndex));
    if (!call) this.#calls.push((call = { id: '', name: '', input: '' }));
    this.#callsByKey.set(byIndex, call);
    if (id) this.#callsByKey.set(byId, call);
    return call;
  }

  /** Words that arrive together are joined, since all that follows costs more for each part than for its text. */
  #add(type: 'text-delta' | 'reasoning-delta' | 'tool-input-delta', delta: string | null | undefined): void {
    if (!delta) return;
    const last = this.#parts.at(-1);
    if (last?.type === type) last.delta += delta;
    else this.#parts.push({ type, id: type, delta });
  }
}

function parseChunk(data: string): z.infer<typeof chunkSchema> {
  try {
    return chunkSchema.parse(JSON.parse(data));
  } catch {
    throw new StreamError('part of the reply could not be read');
  }
}

function usageOf(usage: z.infer<typeof usageSchema> | undefined): Usage {
  const cacheRead = usage?.prompt_tokens_details?.cached_tokens ?? usage?.prompt_cache_hit_tokens;
  return {
    inputTokens: { total: usage?.prompt_tokens, cacheRead, noCache: undefined, cacheWrite: undefined },
    outputTokens: { total: usage?.completion_tokens, text: undefined, reasoning: undefined },
  };
}
