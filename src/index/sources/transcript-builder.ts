import { oneLine } from '../../system/text.ts';
import type { Item, ItemOf, ToolCall } from '../../protocol/transcript.ts';
import { attributing } from '../attribution.ts';
import { wordsInResult } from '../user-words.ts';
import { callSubjects } from '../call-subjects.ts';
import type { Fields } from '../../system/fields.ts';

/** How far a builder has got, for the next to go on from. */
export interface Position {
  at: number;
  count: number;
}

export type OpenCall = Pick<ToolCall, 'id' | 'name' | 'title'>;

/**
 * Numbers and dates a reader's items, joins a reply with its calls, pairs calls with their results, and tells the
 * user's words from baton's.
 */
export class TranscriptBuilder {
  readonly #add: (item: Item) => void;
  readonly #openCalls = new Map<string, OpenCall>();
  #reply: ItemOf<'assistant'> | undefined;
  #count: number;
  #at: number;

  /** `at` dates the items until a record gives a time. */
  constructor(add: (item: Item) => void, at: number, count = 0, openCalls: OpenCall[] = []) {
    for (const call of openCalls) this.#openCalls.set(call.id, call);
    this.#add = attributing(add);
    this.#at = at;
    this.#count = count;
  }

  get position(): Position {
    return { at: this.#at, count: this.#count };
  }

  /** The calls that await a result, with which another builder can take this one's place. Not during a reply. */
  get openCalls(): OpenCall[] | undefined {
    return this.#reply ? undefined : [...this.#openCalls.values()];
  }

  setTime(at: number | undefined): void {
    this.#at = at ?? this.#at;
  }

  say(type: 'user' | 'assistant' | 'summary', text: string): void {
    if (text.trim() === '') return;
    this.flush();
    if (type === 'assistant') this.#reply = { type, ...this.#stamp(), text, calls: [] };
    else this.#add({ type, ...this.#stamp(), text });
  }

  call(id: string, name: string, args: Fields): void {
    const call = { id, name, args, title: oneLine(Object.values(callSubjects(args)).join(' ')) };
    this.#reply ??= { type: 'assistant', ...this.#stamp(), text: '', calls: [] };
    this.#reply.calls.push(call);
    this.#openCalls.set(id, call);
  }

  /** A result whose call is unknown is dropped, but for what the user said in it. */
  result(callId: string, output: string, failed: boolean): void {
    const call = this.#openCalls.get(callId);
    if (!call) return this.say('user', wordsInResult(undefined, output, failed));
    this.#openCalls.delete(callId);
    this.flush();
    const status = failed ? 'error' : 'ok';
    this.#add({ type: 'tool', ...this.#stamp(), callId, name: call.name, title: call.title, status, output });
  }

  /** Hands over the reply that was waiting for more calls. */
  flush(): void {
    if (this.#reply) this.#add(this.#reply);
    this.#reply = undefined;
  }

  #stamp(): { id: string; at: number } {
    return { id: String(++this.#count), at: this.#at };
  }
}
