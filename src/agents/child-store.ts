import { randomUUID } from 'node:crypto';
import type { AgentEvent, EventOf, SessionInfo } from '../protocol/event.ts';
import type { SessionHost } from '../protocol/feature.ts';
import type { Message } from '../protocol/inbox.ts';
import type { Outgoing } from '../protocol/outbox.ts';
import { mailTitle } from '../protocol/team.ts';
import type { WorktreeStatus } from '../protocol/work.ts';
import { SessionUsage } from '../store/session-usage.ts';
import { oneLine } from '../system/text.ts';
import { answeringAgent, type ChildRecord, noticeOf, recordSlot, type ChildReport } from './record.ts';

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
  begin({ queued, worktree }: { queued: boolean; worktree?: WorktreeStatus }): void {
    const { handle: id, role, title } = this.#record;
    this.#host.work.begin({
      id,
      kind: 'agent',
      agent: answeringAgent(this.#record),
      title,
      ...(worktree && { worktree }),
      ...(role.readOnly && { readOnly: true }),
      ...(this.#isMember && { member: true }),
      ...(queued && { state: 'queued' }),
    });
  }

  end(report: ChildReport, worktree?: WorktreeStatus): void {
    const ending = {
      state: report.state,
      activity: oneLine(report.text),
      ...(worktree && { worktree }),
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
    if (event.type === 'usage') new SessionUsage(this.#host).saveChild(this.#record, event.usage);
    if (event.type === 'delivered') return outbox.settle(this.#address, event.id);
    // The parent is told of the refusal, and may write again. Mail waits for the next process.
    if (event.type === 'rejected' && this.undelivered().some(({ id, from }) => id === event.id && !from))
      outbox.settle(this.#address, event.id, event.reason);
    if (event.type === 'session-info') this.#follow(event.info);
    if (event.type === 'failover') this.#reportFailover(event);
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

  #follow({ agent, vendorSession }: SessionInfo): void {
    if (agent !== (answeringAgent(this.#record) ?? 'baton')) {
      this.save({ standIn: agent, vendorSession });
      this.#host.work.update(this.#record.handle, { agent: answeringAgent(this.#record) });
    } else if (vendorSession && vendorSession !== this.#record.vendorSession) this.save({ vendorSession });
  }

  /** The parent need do nothing, so it is not woken: it may be at the same limit. */
  #reportFailover({ reason, to }: EventOf<'failover'>): void {
    const title = `${this.#address} ${to ? `goes on with ${oneLine(to, 40)}` : 'waits for a usage limit'}`;
    const text = `${title}, and keeps its task. ${reason}`;
    this.#host.tell(`${title}. ${oneLine(reason, 300)}`);
    this.#host.post({ id: randomUUID(), kind: 'notice', from: this.#address, title, text }, { quiet: true });
  }

  #addToOutbox(id: string, body: string): void {
    this.#host.outbox.add({ id, at: Date.now(), to: this.#address, text: '', body, assigns: false });
  }
}
