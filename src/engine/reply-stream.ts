import type { EventSink } from '../protocol/agent.ts';

/** Streams one reply to the client, holding it back for as long as it only repeats the parked one. */
export class ReplyStream {
  readonly #emit: EventSink;
  #parkedReply: string | undefined;
  #text = '';
  #reasoning = '';
  #holding: boolean;

  constructor(emit: EventSink, parkedReply: string | undefined) {
    this.#emit = emit;
    this.#parkedReply = parkedReply?.trim();
    this.#holding = parkedReply !== undefined;
  }

  /** The answer so far. */
  get text(): string {
    return this.#text;
  }

  get reasoning(): string {
    return this.#reasoning;
  }

  push(channel: 'text' | 'reasoning', text: string): void {
    if (channel === 'text') this.#text += text;
    else this.#reasoning += text;
    if (channel === 'reasoning' || !this.#holding) return this.#emit({ type: 'delta', channel, text });
    if (this.#parkedReply?.startsWith(this.#text.trim())) return;
    this.#holding = false;
    this.#emit({ type: 'delta', channel, text: this.#text });
  }

  /** Voids what was streamed, because the attempt failed. */
  reset(): void {
    this.#text = this.#reasoning = '';
    this.#holding = this.#parkedReply !== undefined;
    this.#emit({ type: 'delta-reset' });
  }

  /** The user has spoken, and is owed an answer even if it is the same. */
  forgetParked(): void {
    this.#parkedReply = undefined;
    this.#holding = false;
  }

  repeatsParked(text: string): boolean {
    return text.trim() === this.#parkedReply;
  }
}
