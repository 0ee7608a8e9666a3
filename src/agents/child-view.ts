import type { AgentEvent, WorkView } from '../protocol/event.ts';
import type { Message } from '../protocol/inbox.ts';
import { clipMiddle } from '../system/text.ts';
import type { Item } from '../protocol/transcript.ts';

const KEPT_ITEMS = 60;

/** The end of a child's conversation, kept up from its events. */
export class ChildView {
  #items: Item[] = [];
  #text = '';
  /** Sent to it, and not yet in its transcript. */
  #waiting: Item[] = [];

  get view(): WorkView {
    return { items: [...this.#items, ...this.#waiting], text: this.#text };
  }

  get empty(): boolean {
    return this.#items.length === 0;
  }

  /** Starts over from what is stored. */
  load(items: Item[], unconfirmed: Message[]): void {
    const warning = { type: 'info', level: 'warning', at: Date.now() } as const;
    this.#items = [
      ...items,
      ...unconfirmed.map((each) => ({ ...warning, id: each.id, text: describeUnconfirmed(each) })),
    ];
    this.#waiting = [];
    this.#text = '';
  }

  apply(event: AgentEvent): void {
    if (event.type === 'session') this.#items = event.items;
    if (event.type === 'delta' && event.channel === 'text') this.#text += event.text;
    if (event.type === 'delta-reset') this.#text = '';
    if (event.type === 'inbox')
      this.#waiting = event.messages.filter(({ kind }) => kind === 'user').map(asWaiting);
    if (event.type !== 'item') return;
    this.#waiting = this.#waiting.filter(({ id }) => id !== event.item.id);
    this.#items = [...this.#items.slice(1 - KEPT_ITEMS), event.item];
    if (event.item.type === 'assistant') this.#text = '';
  }
}

function asWaiting({ id, text }: Message): Item {
  return { type: 'info', level: 'info', id, at: Date.now(), text: `Not read yet: ${clipMiddle(text, 2000)}` };
}

export function describeUnconfirmed({ text }: Message): string {
  return `Unconfirmed: this may not have reached the agent, and is not sent again.\n${clipMiddle(text, 2000)}`;
}

/** What the panel says that a child is doing after this event, if the event changes that. */
export function activityAfter(event: AgentEvent): string | undefined {
  if (event.type === 'tool-start') return `${event.call.name} ${event.call.title}`;
  if (event.type === 'question') return 'waiting for your answer';
  if (event.type === 'status' && event.status.state !== 'idle') return event.status.detail ?? 'thinking';
  if (event.type === 'item' && event.item.type === 'tool') return 'thinking';
  return undefined;
}
