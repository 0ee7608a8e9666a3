import { messageOf } from '../system/errors.ts';
import type { Feature, TurnAddition } from '../protocol/feature.ts';
import type { Message, PendingMessage } from '../protocol/inbox.ts';
import { clip } from '../system/text.ts';
import type { SessionParts } from '../session/engine.ts';

const MAX_QUOTED = 2000;

interface Screening {
  text: string;
  contexts: TurnAddition[];
  reworded?: string;
  refusal?: string;
}

/** Messages that passed, and what the features add to them. */
export interface Batch {
  messages: PendingMessage[];
  contexts: TurnAddition[];
}

/** Held notices only go along, so there is nothing to answer once the rest has been refused or dropped. */
export const wantsAnswer = ({ messages }: Batch): boolean =>
  messages.some(({ state }) => state === 'waiting');

/** Messages that are sent together may each be given the same context. */
const distinct = (contexts: TurnAddition[]): TurnAddition[] => [
  ...new Map(contexts.map((context) => [context.text, context])).values(),
];

/** Takes messages from the inbox for an engine, and runs each feature's `beforeTurn` on those from the user. */
export class Intake {
  readonly #parts: SessionParts;
  readonly #features: readonly Feature[];
  /** By message id. `beforeTurn` runs once, so its results are kept if Esc or a busy agent sends the message back. */
  readonly #screenings = new Map<string, Screening>();

  constructor(parts: SessionParts, features: readonly Feature[]) {
    this.#parts = parts;
    this.#features = features;
  }

  /** Hands `receive` what is deliverable, in the transaction that drops what was refused. */
  async take(signal: AbortSignal, receive: (batch: Batch) => void): Promise<void> {
    const { host, inbox } = this.#parts;
    // The inbox is asked again each time: messages are sent, edited and dropped while a feature works.
    for (let next; (next = this.#unscreened());)
      this.#screenings.set(next.id, await this.#screen(next.text, signal));

    const all = inbox.deliverable().map((message) => ({ ...this.#screenings.get(message.id), message }));
    if (all.length === 0) return;
    const passed = all.filter(({ refusal }) => refusal === undefined);
    host.atomically(() => {
      // First, or whoever watches the inbox would see these gone before they are in the transcript.
      receive({
        messages: passed.map(({ message, reworded }) => ({ ...message, text: reworded ?? message.text })),
        contexts: distinct(passed.flatMap(({ contexts }) => contexts ?? [])),
      });
      for (const { message, refusal } of all) if (refusal !== undefined) this.#refuse(message, refusal);
    });
  }

  deliver({ messages, contexts }: Batch): void {
    const { host, inbox, transcript } = this.#parts;
    host.atomically(() => {
      inbox.deliver(messages);
      for (const { title, text, onDelivered } of contexts) {
        transcript.append({ type: 'notice', kind: 'notice', title, text });
        onDelivered?.();
      }
    });
    for (const { id } of messages) this.#screenings.delete(id);
  }

  #unscreened(): Message | undefined {
    if (!this.#features.some((feature) => feature.beforeTurn)) return undefined;
    return this.#parts.inbox.deliverable().find(({ id, kind, text }) => {
      const known = this.#screenings.get(id);
      return kind === 'user' && text !== known?.text && text !== known?.reworded;
    });
  }

  async #screen(text: string, signal: AbortSignal): Promise<Screening> {
    const contexts: TurnAddition[] = [];
    let reworded: string | undefined;
    for (const feature of this.#features) {
      if (!feature.beforeTurn) continue;
      const verdict = await feature.beforeTurn(text, signal).catch((error: unknown) => {
        if (!signal.aborted) this.#parts.host.tell(messageOf(error), { level: 'warning' });
      });
      signal.throwIfAborted();
      if (verdict && 'refusal' in verdict) return { text, contexts: [], refusal: verdict.refusal };
      if (verdict) contexts.push(verdict);
      reworded = verdict?.reworded ?? reworded;
    }
    return { text, contexts, reworded };
  }

  #refuse({ id, text }: Message, refusal: string): void {
    this.#screenings.delete(id);
    this.#parts.inbox.drop(id);
    this.#parts.host.tell(`${refusal}\nNot sent: ${clip(text, MAX_QUOTED)}`, { level: 'warning' });
  }
}
