import { isFromUser, planIn } from '../../index/user-words.ts';
import { validName } from '../../model/calls.ts';
import type { Item, ItemOf, ToolCall } from '../../protocol/transcript.ts';
import { oneLine } from '../../system/text.ts';
import type { Gap } from './items.ts';
import { TouchedFiles } from './touched-files.ts';

const NO_RESULT = 'No result was recorded. The call may have run.';

type CallStep = [call: ItemOf<'assistant'>, result: ItemOf<'tool'>];

/** A message, or one call together with its result, so that no cut can part the two. */
export type Exchange = [message: ItemOf<'user' | 'assistant' | 'notice'>] | CallStep;

/** Any agent's conversation, repaired. It points into the items, and copies no text. */
export class Conversation {
  readonly steps: Exchange[] = [];
  summary: string | undefined;
  /** How many items were never read. */
  unread = 0;
  /** The steps before this one do not lead up to those after it. */
  lastGap = 0;
  /** By the id that the source gave the call. */
  readonly #unanswered = new Map<string, CallStep>();
  #calls = 0;

  add(item: Item | Gap): void {
    if (item.type === 'user' || item.type === 'notice') this.#addMessage(item);
    else if (item.type === 'assistant') this.#addReply(item);
    else if (item.type === 'tool') this.#addResult(item);
    else if (item.type === 'summary') this.summary = item.text;
    else if (item.type === 'gap') {
      this.unread += item.count;
      this.lastGap = this.steps.length;
    }
  }

  #addMessage(message: ItemOf<'user' | 'assistant' | 'notice'>): void {
    if (/\S/.test(message.text)) this.steps.push([message]);
  }

  /** A call that failed or was refused touched nothing. */
  get files(): TouchedFiles {
    const files = new TouchedFiles();
    for (const [said, result] of this.steps) {
      if (said.type !== 'assistant' || result?.status === 'error' || result?.status === 'denied') continue;
      for (const call of said.calls) files.note(call);
    }
    return files;
  }

  /** Reasoning stays behind: it is signed for the vendor that wrote it. */
  #addReply({ id, at, text, calls, repeat }: ItemOf<'assistant'>): void {
    // A plan goes with its call, next to the user's verdict on it.
    const said = calls.reduce((rest, call) => rest.replace(planIn(call) ?? '', ''), text);
    if (!repeat) this.#addMessage({ type: 'assistant', id, at, text: said, calls: [] });
    for (const call of calls) this.#addCall(call, at);
  }

  #addCall(call: ToolCall, at: number): void {
    const id = `imported_${++this.#calls}`;
    const named = { name: validName(call.name), title: oneLine(call.title, 160) };
    const step: CallStep = [
      { type: 'assistant', id, at, text: '', calls: [{ id, ...named, args: call.args }] },
      { type: 'tool', id, at, callId: id, ...named, status: 'interrupted', output: NO_RESULT },
    ];
    this.#unanswered.set(call.id, step);
    this.steps.push(step);
  }

  /** A result whose call is unknown is left out, unless the user spoke in it. */
  #addResult(result: ItemOf<'tool'>): void {
    const { callId, name, title, at, status, output, images } = result;
    if (!this.#unanswered.has(callId) && isFromUser(result))
      this.#addCall({ id: callId, name, title, args: {} }, at);
    const step = this.#unanswered.get(callId);
    this.#unanswered.delete(callId);
    if (step) step[1] = { ...step[1], at, status, output, images };
  }
}
