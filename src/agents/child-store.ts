import { randomUUID } from 'node:crypto';
import type { AgentEvent } from '../protocol/event.ts';
import type { SessionHost } from '../protocol/feature.ts';
import type { Message } from '../protocol/inbox.ts';
import type { Outgoing } from '../protocol/outbox.ts';
import { mailTitle } from '../protocol/team.ts';
import type { WorktreeStatus } from '../protocol/work.ts';
import { oneLine } from '../system/text.ts';
import { type ChildRecord, noticeOf, recordSlot, type Report } from './record.ts';

/** The message as its recipient's inbox takes it. */
export function asMessage({ id, from, to, text, body }: Outgoing): Message {
  if (!from) return { id, kind: 'user', when: 'next-step', text: body };
  return { id, kind: 'mail', when: 'next-step', from, title: mailTitle({ from, to, text }), text: body };
}

/** All that a parent stores about a child, kept in step: its record, its row of work and its part of the outbox. */
export class ChildStore {
  readonly #host: SessionHost;
  /** A team's member, on which no notice reports. */
  readonly #isMember: boolean;
  readonly #address: string;
  #record: ChildRecord;
  /** As it was last measured. */
  worktree: WorktreeStatus | undefined;

  constructor(host: SessionHost, record: ChildRecord, memberName?: string) {
    this.#host = host;
    this.#record = record;
    this.#isMember = memberName !== undefined;
    this.#address = memberName ?? record.handle;
    if (record.outbox.length > 0)
      this.save({ outbox: [] }, () => record.outbox.forEach(({ id, text }) => this.#addToOutbox(id, text)));
  }

  get record(): ChildRecord {
    return this.#record;
  }

  /** Lists it as active work. */
  begin({ queued }: { queued: boolean }): void {
    const { handle: id, agent, role, title } = this.#record;
    this.#host.work.begin({
      id,
      kind: 'agent',
      agent,
      title,
      ...(this.worktree && { worktree: this.worktree }),
      ...(role.readOnly && { readOnly: true }),
      ...(this.#isMember && { member: true }),
      ...(queued && { state: 'queued' }),
    });
  }

  end(report: Report): void {
    const ending = {
      state: report.state,
      activity: oneLine(report.text),
      ...(this.worktree && { worktree: this.worktree }),
    };
    const notice = this.#isMember ? undefined : noticeOf(this.#record, report);
    this.save({ report }, () => this.#host.work.end(this.#record.handle, ending, notice));
  }

  /** Puts a message in the outbox, which outdates the last report. */
  post(text: string, alongside: () => void): Message {
    const id = randomUUID();
    this.save({ report: undefined }, () => {
      this.#addToOutbox(id, text);
      alongside();
    });
    return { id, kind: 'user', when: 'next-step', text };
  }

  /** Its task and steering, then its mail, each oldest first. */
  undelivered(): Outgoing[] {
    const pending = this.#host.outbox.pending(this.#address);
    return [...pending.filter(({ from }) => !from), ...pending.filter(({ from }) => from)];
  }

  /** Stores what the event changes. Returns the message that it reports as delivered, if that is news. */
  apply(event: AgentEvent): Outgoing | undefined {
    const { outbox } = this.#host;
    if (event.type === 'delivered') return outbox.settle(this.#address, event.id);
    // The parent is told of the refusal, and may write again. Mail waits for the next process.
    if (event.type === 'rejected' && this.undelivered().some(({ id, from }) => id === event.id && !from))
      outbox.settle(this.#address, event.id, event.reason);
    const vendorSession = event.type === 'session-info' && event.info.vendorSession;
    if (vendorSession && vendorSession !== this.#record.vendorSession) this.save({ vendorSession });
    return undefined;
  }

  /** Whatever `alongside` stores is in the same transaction. */
  save(change: Partial<ChildRecord>, alongside?: () => void): void {
    const record = { ...this.#record, ...change };
    this.#host.atomically(() => {
      recordSlot(this.#host, record.handle).set(record);
      alongside?.();
    });
    this.#record = record;
  }

  #addToOutbox(id: string, body: string): void {
    this.#host.outbox.add({ id, at: Date.now(), to: this.#address, text: '', body, assigns: false });
  }
}
