import type { SessionHost } from '../protocol/feature.ts';
import type { Message } from '../protocol/inbox.ts';
import { oneLine } from '../system/text.ts';
import { type ChildRecord, noticeOf, recordSlot, type Report } from './record.ts';

/** Keeps a child's stored record and its row in the session's work in step. */
export class ChildStore {
  readonly #host: SessionHost;
  /** A team's member, on which no notice reports. */
  readonly #isMember: boolean;
  #record: ChildRecord;

  constructor(host: SessionHost, record: ChildRecord, isMember: boolean) {
    this.#host = host;
    this.#record = record;
    this.#isMember = isMember;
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
      ...(role.readOnly && { readOnly: true }),
      ...(this.#isMember && { member: true }),
      ...(queued && { state: 'queued' }),
    });
  }

  end(report: Report): void {
    const ending = { state: report.state, activity: oneLine(report.text) };
    const notice = this.#isMember ? undefined : noticeOf(this.#record, report);
    this.save({ report }, () => this.#host.work.end(this.#record.handle, ending, notice));
  }

  /** A new message outdates the last report. */
  addToOutbox(message: Message, alongside: () => void): void {
    this.save({ outbox: [...this.#record.outbox, message], report: undefined }, alongside);
  }

  dropFromOutbox(id: string): void {
    this.save({ outbox: this.#record.outbox.filter((message) => message.id !== id) });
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
}
