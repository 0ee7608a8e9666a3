import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import type { SessionHost, Slot } from '../../protocol/feature.ts';
import type { Message } from '../../protocol/inbox.ts';
import { LEAD, mailTitle } from '../../protocol/team.ts';
import { SNAPSHOT_BOUNDS } from '../../protocol/team-bounds.ts';
import { oneLine } from '../../system/text.ts';
import type { MailTable, QueuedMail } from '../../store/mail-table.ts';

const MAX_BODY_BYTES = 32_768;
const MAX_UNREAD_BYTES = 262_144;

export interface Letter {
  from: string;
  body: string;
  summary?: string;
  assigns?: boolean;
  /** The lead reads it at its next step, and is not woken for it. */
  quiet?: boolean;
}

export function asMessage(mail: QueuedMail): Message {
  const { id, from, body } = mail;
  return { id, kind: 'mail', when: 'next-step', from, title: mailTitle(mail), text: body };
}

/** Logs a team's mail, and keeps each message until its recipient has read it. */
export class Mailroom {
  readonly #host: SessionHost;
  readonly #table: MailTable;
  readonly #sent: Slot<number>;
  /** The table's queued rows, by recipient and id. */
  readonly #unread = new Map<string, Map<string, QueuedMail>>();

  constructor(host: SessionHost, table: MailTable) {
    this.#host = host;
    this.#table = table;
    this.#sent = host.slot('team-messages', z.number());
    for (const mail of table.queued()) this.#boxOf(mail.to).set(mail.id, mail);
  }

  get sent(): number {
    return this.#sent.get() ?? 0;
  }

  /** Oldest first. */
  unread(name: string): QueuedMail[] {
    return [...this.#boxOf(name).values()];
  }

  /** Throws a `UserError` unless every recipient has room. */
  checkRoom(body: string, recipients: readonly string[]): void {
    const bytes = Buffer.byteLength(body);
    if (bytes > MAX_BODY_BYTES)
      throw new UserError(`The body is over ${MAX_BODY_BYTES} bytes. Put it in a file, and send the path.`);
    const full = recipients.find(
      (name) =>
        this.unread(name).reduce((sum, mail) => sum + Buffer.byteLength(mail.body), bytes) > MAX_UNREAD_BYTES,
    );
    if (full)
      throw new UserError(`The inbox of ${full} is full, so nothing was sent. Wait until it has read.`);
  }

  /** Commits a copy for each recipient, or none. The lead's goes into its inbox in the same transaction. */
  post({ from, body, summary, assigns = false, quiet }: Letter, recipients: readonly string[]): QueuedMail[] {
    const text = oneLine(summary || body, SNAPSHOT_BOUNDS.textLength);
    const copies = recipients.map((to) => ({
      id: randomUUID(),
      at: Date.now(),
      from,
      to,
      text,
      body,
      assigns,
    }));
    this.#host.atomically(() => {
      this.#sent.set(this.sent + 1);
      for (const copy of copies) {
        this.#table.add(copy);
        if (copy.to === LEAD) this.#host.post(asMessage(copy), { quiet });
      }
    });
    for (const copy of copies) this.#boxOf(copy.to).set(copy.id, copy);
    return copies;
  }

  /** Marks as delivered the mail that `wasRead` picks, and returns it. */
  deliver(name: string, wasRead: (id: string) => boolean): QueuedMail[] {
    return this.#settle(name, wasRead);
  }

  fail(name: string, reason: string, which: (id: string) => boolean = () => true): QueuedMail[] {
    return this.#settle(name, which, reason);
  }

  clear(): void {
    this.#table.clear();
    this.#sent.set(0);
  }

  #settle(name: string, which: (id: string) => boolean, reason?: string): QueuedMail[] {
    const settled = this.unread(name).filter(({ id }) => which(id));
    if (settled.length === 0) return [];
    this.#host.atomically(() => settled.forEach(({ id }) => this.#table.settle(id, reason)));
    for (const { id } of settled) this.#boxOf(name).delete(id);
    return settled;
  }

  #boxOf(name: string): Map<string, QueuedMail> {
    const box = this.#unread.get(name) ?? new Map<string, QueuedMail>();
    this.#unread.set(name, box);
    return box;
  }
}
