import { randomUUID } from 'node:crypto';
import { conceal } from '../config/conceal.ts';
import type { EventSink } from '../protocol/agent.ts';
import type { Item, ItemOf, NewItem, ToolCall } from '../protocol/transcript.ts';
import { withCallsPaired } from '../store/damaged.ts';
import type { SessionRecord } from '../store/session-record.ts';

/** Another vendor's agent may go on speaking while earlier calls still run. */
const OPEN_CALL_REACH = 60;

interface KnownContext {
  context: readonly Item[];
  /** The newest item there was when it was read. */
  upTo: string | undefined;
}

const isSent = ({ type }: Item): boolean => type !== 'summary' && type !== 'info';

/** The session's history. An item is announced only once it is on disk. */
export class Transcript {
  readonly #record: SessionRecord;
  readonly #emit: EventSink;
  readonly #keys: () => readonly string[];
  #known: KnownContext | undefined;

  constructor(record: SessionRecord, emit: EventSink, keys: () => readonly string[] = () => []) {
    this.#record = record;
    this.#emit = emit;
    this.#keys = keys;
  }

  /** `wantedId` may be taken already, by an item that was copied from another session. */
  append(newItem: NewItem, wantedId?: string): void {
    const id = wantedId === undefined || this.#record.items.has(wantedId) ? randomUUID() : wantedId;
    const item: Item = { ...conceal(newItem, this.#keys()), id, at: Date.now() };
    this.#record.items.append(item);
    this.#record.afterCommit(() => this.#emit({ type: 'item', item }));
  }

  all(): Item[] {
    return this.#record.items.from();
  }

  latestMessage(): ItemOf<'user'> | undefined {
    const item = this.#record.items.latestOf('user');
    return item?.type === 'user' ? item : undefined;
  }

  /** What the model is sent: the latest summary, if any, then the items that it does not stand in for. */
  context(): readonly Item[] {
    this.#known = this.#extendContext() ?? this.#readContext();
    return withCallsPaired(this.#known.context);
  }

  /** Gives a result to each call that has none, so that it is never run again nor left dangling. */
  closeOpenCalls(output: string): void {
    for (const { id, name, title } of this.#openCalls()) {
      this.append({ type: 'tool', callId: id, name, title, status: 'interrupted', output });
    }
  }

  /** Every step asks several times, so only what is new is read. A summary or a rollback means starting over. */
  #extendContext(): KnownContext | undefined {
    if (!this.#known?.upTo) return undefined;
    const { context, upTo } = this.#known;
    const [newestKnown, ...added] = this.#record.items.from(upTo);
    if (newestKnown?.id !== upTo || added.some(({ type }) => type === 'summary')) return undefined;
    return { context: [...context, ...added.filter(isSent)], upTo: added.at(-1)?.id ?? upTo };
  }

  #readContext(): KnownContext {
    const { items } = this.#record;
    const summary = items.latestOf('summary');
    const read = items.from(summary?.type === 'summary' ? (summary.keptFrom ?? summary.id) : undefined);
    return { context: [...(summary ? [summary] : []), ...read.filter(isSent)], upTo: read.at(-1)?.id };
  }

  #openCalls(): ToolCall[] {
    const reply = this.#record.items.latestOf('assistant');
    if (!reply) return [];
    const later = this.#record.items.from(reply.id);
    const open = new Map<string, ToolCall>();
    for (const item of later.length < OPEN_CALL_REACH ? this.#record.items.last(OPEN_CALL_REACH) : later) {
      if (item.type === 'assistant') for (const call of item.calls) open.set(call.id, call);
      else if (item.type === 'tool') open.delete(item.callId);
    }
    return [...open.values()];
  }
}
