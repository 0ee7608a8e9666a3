import type { LanguageModelV3StreamPart as StreamPart, LanguageModelV3Usage } from '@ai-sdk/provider';
import { z } from 'zod';
import { ContextOverflowError, UserError } from '../system/errors.ts';
import type { ModelCall, ModelReply, ModelRequest } from '../protocol/model.ts';
import { oneLine } from '../system/text.ts';
import { parseArguments } from './calls.ts';
import { LoopGuard } from './loop-guard.ts';
import type { ReplayBlock, ReplayPart } from './replay.ts';
import { BadReplyError, StreamError } from './stream-error.ts';
import { type Say, ThinkTagSplitter } from './think-tags.ts';

/** Far above any model's output limit: only a server stuck in a loop gets here. */
const MAX_REPLY_LENGTH = 8_000_000;

const stopDetailsSchema = z
  .object({ explanation: z.string().optional(), category: z.string().optional() })
  .catch({});

type Finish = Extract<StreamPart, { type: 'finish' }>;
type Thought = Extract<ReplayPart, { type: 'reasoning' }>;

export interface Collected {
  reply: ModelReply;
  replayable: ReplayPart[];
  /** The reply's reasoning, text and calls, in the order that they came. */
  blocks: ReplayBlock[];
}

/** Reads a stream to its end. It rejects unless the reply was complete, so no partial or refused call can run. */
export async function collectReply(
  parts: AsyncIterable<StreamPart>,
  { onDelta, mayBeSilent }: Pick<ModelRequest, 'onDelta' | 'mayBeSilent'>,
): Promise<Collected> {
  const reader = new ReplyReader(onDelta);
  let finish: Finish | undefined;
  for await (const part of parts) {
    if (part.type === 'error') throw new StreamError(part.error);
    if (part.type === 'finish') finish = part;
    else reader.read(part);
  }
  if (!finish) throw new StreamError('the reply ended before it was complete');
  const { text, reasoning, calls, replayable, blocks } = reader.end();
  const isEmpty = text.trim() === '' && calls.length === 0;
  const truncated = checkEnding(finish, text, isEmpty) === 'cut short';
  if (isEmpty && !truncated && !mayBeSilent) throw new BadReplyError('was empty');
  const reply = {
    text,
    reasoning: reasoning.trim() || undefined,
    calls,
    truncated,
    usage: usageOf(finish.usage),
  };
  return { reply, replayable, blocks };
}

function checkEnding(
  { finishReason, providerMetadata }: Finish,
  text: string,
  isEmpty: boolean,
): 'whole' | 'cut short' {
  const { unified, raw } = finishReason;
  if (unified === 'content-filter') {
    const { explanation, category } = stopDetailsSchema.parse(providerMetadata?.anthropic?.stopDetails);
    const who =
      raw === 'refusal' ? 'The model refused to go on' : "The server's content filter blocked the reply";
    const why = oneLine(explanation ?? category ?? (raw === 'refusal' && text ? `after "${text}"` : ''), 200);
    throw new UserError(`${who}${why && ` (${why})`}. Reword the request, or use another model.`);
  }
  if (isEmpty && (raw === 'model_context_window_exceeded' || raw === 'model_length')) {
    throw new ContextOverflowError(
      "The conversation fills the model's window. Shorten it, or use a larger context window.",
    );
  }
  if (unified === 'length' || raw === 'pause_turn') return 'cut short';
  // Some servers name no reason at all, which is no complaint.
  if (unified === 'error' || (unified === 'other' && raw))
    throw new BadReplyError(`ended with "${oneLine(raw ?? unified)}"`);
  return 'whole';
}

/** Puts a stream's parts together. */
class ReplyReader {
  readonly #said = { text: '', reasoning: '' };
  readonly #calls: ModelCall[] = [];
  readonly #thoughts = new Map<string, Thought>();
  readonly #attachments: ReplayPart[] = [];
  readonly #blocks: ReplayBlock[] = [];
  readonly #guards = {
    'text-delta': new LoopGuard('prose'),
    'reasoning-delta': new LoopGuard('prose'),
    'tool-input-delta': new LoopGuard('code'),
  };
  readonly #say: Say;
  readonly #splitter: ThinkTagSplitter;
  #textId: string | undefined;
  #length = 0;

  constructor(onDelta: ModelRequest['onDelta']) {
    this.#say = (channel, text) => {
      this.#said[channel] += text;
      if (text) onDelta?.(channel, text);
    };
    this.#splitter = new ThinkTagSplitter(this.#say);
  }

  read(part: StreamPart): void {
    if ('delta' in part) {
      if (this.#guards[part.type].loops(part.delta)) throw new BadReplyError('repeated itself without end');
      if ((this.#length += part.delta.length) > MAX_REPLY_LENGTH)
        throw new UserError(
          'The model wrote over 8 million characters without stopping. Set max_output_tokens.',
        );
    }
    switch (part.type) {
      case 'text-delta':
        if (part.id !== this.#textId) this.#beginText(part.id);
        return this.#splitter.push(part.delta);
      case 'text-end': {
        const block = this.#blocks.findLastIndex(({ type }) => type === 'text');
        // A gateway may give every block the same id.
        this.#textId = undefined;
        return void this.#attachments.push({ type: 'text', block, providerOptions: part.providerMetadata });
      }
      case 'reasoning-start':
      case 'reasoning-delta':
      case 'reasoning-end': {
        const thought = this.#thoughts.get(part.id) ?? this.#beginThought(part.id);
        thought.providerOptions = part.providerMetadata ?? thought.providerOptions;
        if (!('delta' in part)) return;
        thought.text += part.delta;
        return this.#say('reasoning', part.delta);
      }
      case 'tool-call': {
        const index = this.#calls.length;
        this.#blocks.push({ type: 'call', index });
        this.#attachments.push({ type: 'call', index, providerOptions: part.providerMetadata });
        this.#calls.push({ id: part.toolCallId, name: part.toolName, ...parseArguments(part.input) });
      }
    }
  }

  end(): Omit<Collected, 'reply'> & { text: string; reasoning: string; calls: ModelCall[] } {
    this.#splitter.end();
    const replayable = [...this.#thoughts.values(), ...this.#attachments];
    return { ...this.#said, calls: this.#calls, replayable, blocks: this.#blocks };
  }

  #beginText(id: string): void {
    this.#textId = id;
    if (this.#said.text) this.#say('text', '\n\n');
    this.#blocks.push({ type: 'text', start: this.#said.text.length });
  }

  #beginThought(id: string): Thought {
    if (/\S$/.test(this.#said.reasoning.slice(-1))) this.#say('reasoning', '\n\n');
    const thought: Thought = {
      type: 'reasoning',
      text: '',
      block: this.#blocks.push({ type: 'reasoning' }) - 1,
    };
    this.#thoughts.set(id, thought);
    return thought;
  }
}

function usageOf({ inputTokens, outputTokens }: LanguageModelV3Usage): ModelReply['usage'] {
  // Some servers that do not count send zeros.
  if (!inputTokens.total) return undefined;
  return {
    inputTokens: inputTokens.total,
    outputTokens: outputTokens.total ?? 0,
    cachedTokens: inputTokens.cacheRead ?? 0,
    cacheWriteTokens: inputTokens.cacheWrite || undefined,
  };
}
