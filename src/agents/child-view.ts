import type { AgentEvent, WorkView } from '../protocol/event.ts';
import type { Message } from '../protocol/inbox.ts';
import { EMPTY_VIEW, reduceView } from '../protocol/session-view.ts';
import { clipMiddle } from '../system/text.ts';
import { ASKING } from '../system/work-status.ts';
import type { Item } from '../protocol/transcript.ts';

/** The end of a child's conversation, kept up from its events. */
export class ChildView {
  #session = EMPTY_VIEW;

  get view(): WorkView {
    const { items, inbox, reply } = this.#session;
    const unread = inbox.filter(({ id, kind }) => kind === 'user' && !items.some((item) => item.id === id));
    return { items: [...items, ...unread.map(asWaiting)], text: reply.text };
  }

  get tokens(): number | undefined {
    const usage = this.#session.usage?.total ?? this.#session.usage;
    return usage && usage.inputTokens + usage.outputTokens;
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
    else this.#session = { ...this.#session, questions: [], calls: [] };
  }

  /** What the panel says that the child is doing, if the event just applied changes that. */
  activityAfter(event: AgentEvent): string | undefined {
    const { questions, calls } = this.#session;
    if (questions.length > 0) return ASKING;
    if (event.type === 'status' && event.status.state !== 'idle') return event.status.detail ?? 'thinking';
    const endsCall = event.type === 'item' && event.item.type === 'tool';
    if (!endsCall && event.type !== 'tool-start' && event.type !== 'question-closed') return undefined;
    const call = calls.at(-1)?.call;
    return call ? `${call.name} ${call.title}` : 'thinking';
  }
}

function asWaiting({ id, text }: Message): Item {
  return { type: 'info', level: 'info', id, at: Date.now(), text: `Not read yet: ${clipMiddle(text, 2000)}` };
}

export function describeUnconfirmed({ text }: Message): string {
  return `Unconfirmed: this may not have reached the agent, and is not sent again.\n${clipMiddle(text, 2000)}`;
}
