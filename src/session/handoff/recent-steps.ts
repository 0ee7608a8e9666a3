import { callSubjects } from '../../index/call-subjects.ts';
import { validName } from '../../model/calls.ts';
import { estimateTokens, clipToTokens, tokensOf } from '../../model/tokens.ts';
import { oneLine } from '../../system/text.ts';
import type { ItemOf, ToolCall } from '../../protocol/transcript.ts';

const NO_RESULT = 'No result was recorded. The call may have run.';

type CallStep = [call: ItemOf<'assistant'>, result: ItemOf<'tool'>];

/** A message, or one call together with its result, so that no cut can part the two. */
export type Exchange = [message: ItemOf<'user' | 'assistant' | 'notice'>] | CallStep;

export interface StepLimits {
  /** Each in estimated tokens. */
  total: number;
  message: number;
  /** The arguments of a call, and again its output. */
  call: number;
}

/** The end of a conversation, repaired. It never holds more than its limit, however much passes through. */
export class RecentSteps {
  readonly steps: Exchange[] = [];
  /** How many items were dropped to make room for later ones. */
  dropped = 0;
  /** Whether any text, argument or picture was cut. */
  shortened = false;
  readonly #limits: StepLimits;
  /** By the id that the source gave the call. */
  readonly #unanswered = new Map<string, CallStep>();
  #tokens = 0;
  #calls = 0;

  constructor(limits: StepLimits) {
    this.#limits = limits;
  }

  /** Returns the message as it is kept. */
  addMessage<Message extends ItemOf<'user' | 'assistant' | 'notice'>>(message: Message): Message {
    const kept = { ...message, text: this.#clip(message.text, this.#limits.message) };
    if (kept.text.trim() !== '') this.#push([kept]);
    return kept;
  }

  /** Reasoning stays behind: it is signed for the vendor that wrote it. */
  addReply({ id, at, text, calls, repeat }: ItemOf<'assistant'>): void {
    if (!repeat) this.addMessage({ type: 'assistant', id, at, text, calls: [] });
    for (const call of calls) this.#addCall(call, at);
  }

  /** A result whose call is unknown, or gone, is left out. */
  addResult({ callId, at, status, output, images }: ItemOf<'tool'>): void {
    const step = this.#unanswered.get(callId);
    if (!step) return;
    this.#unanswered.delete(callId);
    if (images?.length) this.shortened = true;
    this.#tokens -= tokensOf(step);
    // A new item, since an item's weight is remembered.
    step[1] = { ...step[1], at, status, output: this.#clip(output, this.#limits.call) };
    this.#tokens += tokensOf(step);
    this.shrinkTo(this.#limits.total);
  }

  /** What came before a gap does not lead up to what follows it, so it goes too. */
  skip(count: number): void {
    this.shrinkTo(0);
    this.dropped += count;
  }

  shrinkTo(tokens: number): void {
    for (let oldest; this.#tokens > tokens && (oldest = this.steps.shift());) {
      this.#tokens -= tokensOf(oldest);
      this.dropped += oldest.length;
      for (const [id, step] of this.#unanswered) if (step === oldest) this.#unanswered.delete(id);
    }
  }

  #addCall(call: ToolCall, at: number): void {
    const id = `imported_${++this.#calls}`;
    const named = { name: validName(call.name), title: oneLine(call.title, 160) };
    const calls = [{ id, ...named, args: this.#fitArguments(call.args) }];
    const pending = { status: 'interrupted', output: NO_RESULT } as const;
    const result: ItemOf<'tool'> = { type: 'tool', id, at, callId: id, ...named, ...pending };
    const step: CallStep = [{ type: 'assistant', id, at, text: '', calls }, result];
    this.#unanswered.set(call.id, step);
    this.#push(step);
  }

  #fitArguments(args: ToolCall['args']): ToolCall['args'] {
    if (estimateTokens(JSON.stringify(args)) <= this.#limits.call) return args;
    this.shortened = true;
    const subjects = Object.entries(callSubjects(args));
    const each = this.#limits.call / subjects.length;
    return Object.fromEntries(subjects.map(([name, text]) => [name, clipToTokens(text, each)]));
  }

  #clip(text: string, tokens: number): string {
    const clipped = clipToTokens(text, tokens);
    if (clipped !== text) this.shortened = true;
    return clipped;
  }

  #push(step: Exchange): void {
    this.steps.push(step);
    this.#tokens += tokensOf(step);
    this.shrinkTo(this.#limits.total);
  }
}
