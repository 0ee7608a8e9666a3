import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { EventSink } from '../protocol/agent.ts';
import { UserError } from '../system/errors.ts';
import type { SessionHost, Slot, WorkControls, WorkRegistry } from '../protocol/feature.ts';
import { type Message, messageSchema, type NewMessage } from '../protocol/inbox.ts';
import { oneLine } from '../system/text.ts';
import { isActive } from '../system/work-status.ts';
import { type Work, workSchema } from '../protocol/work.ts';
import type { SessionRecord } from '../store/session-record.ts';
import type { Inbox } from './inbox.ts';

/** A watched log can change thousands of times a second. */
const VIEW_INTERVAL_MS = 50;

/** The session's sub-agents, jobs and services. */
export class WorkBoard implements WorkRegistry {
  readonly #record: SessionRecord;
  readonly #inbox: Inbox;
  readonly #emit: EventSink;
  readonly #onChange: () => void;
  /** Changes build on this, which follows an open transaction. `#work` is what has been committed and shown. */
  readonly #stored: Slot<Work[]>;
  readonly #controls = new Map<string, WorkControls>();
  #work: Work[];
  #watched = new Set<string>();
  #viewTimer: NodeJS.Timeout | undefined;
  #closed = false;

  constructor(
    record: SessionRecord,
    slot: SessionHost['slot'],
    inbox: Inbox,
    emit: EventSink,
    onChange: () => void,
  ) {
    this.#record = record;
    this.#inbox = inbox;
    this.#emit = emit;
    this.#onChange = onChange;
    this.#stored = slot('work', z.array(workSchema));
    this.#work = this.#stored.get() ?? [];
  }

  list(): Work[] {
    return this.#work;
  }

  countActive(kind: Work['kind']): number {
    return this.#work.filter((work) => work.kind === kind && isActive(work)).length;
  }

  begin(work: Parameters<WorkRegistry['begin']>[0]): void {
    const begun: Work = { ...work, state: work.state ?? 'running', startedAt: Date.now() };
    const including = (all: Work[]): Work[] => [...all.filter(({ id }) => id !== work.id), begun];
    this.#stored.set(including(this.#stored.get() ?? []));
    this.#record.afterCommit(() => this.#show(including(this.#work)));
    this.#record.afterCommit(this.#onChange);
  }

  control(id: string, controls: WorkControls): void {
    this.#controls.set(id, controls);
  }

  update(id: string, change?: Partial<Work>): void {
    if (change) this.#record.afterCommit(() => this.#show(changed(this.#work, id, change)));
    if (this.#watched.has(id)) this.#viewTimer ??= setTimeout(() => this.#showViews(), VIEW_INTERVAL_MS);
  }

  end(id: string, ending: Parameters<WorkRegistry['end']>[1], notice?: NewMessage): void {
    if (this.#closed) return;
    // An idle member that is stopped has not worked any longer for it.
    const endedAt = this.#stored.get()?.find((work) => work.id === id)?.endedAt ?? Date.now();
    const change = { activity: undefined, ...ending, endedAt };
    this.#record.atomically(() => {
      this.#stored.set(changed(this.#stored.get() ?? [], id, change));
      this.update(id, change);
      if (notice) this.#inbox.accept(messageSchema.parse(notice));
      this.#record.afterCommit(this.#onChange);
    });
  }

  /** Ends the work that the last process left active, and leaves word for the model. */
  recover(): void {
    const cutOff = this.#work.filter(isActive);
    if (cutOff.length === 0) return;
    this.#record.atomically(() => {
      for (const { id } of cutOff)
        this.#work = changed(this.#work, id, { state: 'stopped', activity: 'cut off' });
      this.#stored.set(this.#work);
      const lost = cutOff.filter(({ member }) => !member);
      if (lost.length > 0) this.#inbox.accept(cutOffNotice(lost), 'held');
    });
  }

  controlsOf(id: string): WorkControls {
    const controls = this.#controls.get(id);
    if (!controls) throw new UserError(`${oneLine(id)} is not running in this session.`);
    return controls;
  }

  watch(ids: readonly string[]): void {
    this.#watched = new Set(ids);
    this.#showViews();
  }

  /** What ends from here on is being cut off, and stays active in the store for `recover` to find. */
  close(): void {
    this.#closed = true;
    this.watch([]);
  }

  #show(work: Work[]): void {
    this.#work = work;
    this.#emit({ type: 'work', work });
  }

  #showViews(): void {
    clearTimeout(this.#viewTimer);
    this.#viewTimer = undefined;
    for (const id of this.#watched) {
      const view = this.#controls.get(id)?.view() ?? {
        items: [],
        text: 'Its output was not kept when the session closed.',
      };
      this.#emit({ type: 'work-view', id, view });
    }
  }
}

function changed(all: readonly Work[], id: string, change: Partial<Work>): Work[] {
  return all.map((work) => (work.id === id ? { ...work, ...change } : work));
}

function cutOffNotice(cutOff: readonly Work[]): Message {
  const list = cutOff.map(({ id, kind, title }) => `- ${id} (${kind}): ${title}`).join('\n');
  return {
    id: randomUUID(),
    kind: 'notice',
    when: 'next-step',
    title: `cut off when the session closed: ${cutOff.map(({ id }) => id).join(', ')}`,
    text: `This session was closed and reopened. This work was cut off, is no longer running, and will not report:\n${list}`,
  };
}
