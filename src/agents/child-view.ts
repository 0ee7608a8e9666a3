import type { AgentEvent, WorkView } from '../protocol/event.ts';
import type { Message } from '../protocol/inbox.ts';
import { EMPTY_VIEW, reduceView } from '../protocol/session-view.ts';
import { clipMiddle } from '../system/text.ts';
import type { Item } from '../protocol/transcript.ts';

/** The end of a child's conversation, kept up from its events. */
export class ChildView {
  #session = EMPTY_VIEW;

  get view(): WorkView {
    const { items, inbox, reply } = this.#session;
    const unread = inbox.filter(({ id, kind }) => kind === 'user' && !items.some((item) => item.id === id));
    return { items: [...items, ...unread.map(asWaiting)], text: reply.text };
  }

  get empty(): boolean {
    return this.#session.items.length === 0;
  }

  /** Starts over from what is stored. */
  load(items: Item[], unconfirmed: Message[]): void {
    const warning = { type: 'info', level: 'warning', at: Date.now() } as const;
    const warnings = unconfirmed.map((each) => ({
      ...warning,
      id: each.id,
      text: describeUnconfirmed(each),
    }));
    this.#session = { ...EMPTY_VIEW, items: [...items, ...warnings] };
  }

  apply(event: AgentEvent): void {
    // A reply that a crash cut off stays in view, since it is stored nowhere.
    if (event.type !== 'run-end') this.#session = reduceView(this.#session, event);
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
