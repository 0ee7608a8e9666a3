import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import { UserError } from '../../system/errors.ts';
import type { SessionHost, Slot } from '../../protocol/feature.ts';
import type { Outgoing } from '../../protocol/outbox.ts';
import { LEAD } from '../../protocol/team.ts';
import { SNAPSHOT_BOUNDS } from '../../protocol/team-bounds.ts';
import { oneLine } from '../../system/text.ts';
import { asMessage } from '../child-store.ts';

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

/** A team's mail in the session's outbox, and the limits on it. */
export class Mailroom {
  readonly #host: SessionHost;
  readonly #sent: Slot<number>;

  constructor(host: SessionHost) {
    this.#host = host;
    this.#sent = host.slot('team-messages', z.number());
  }

  get sent(): number {
    return this.#sent.get() ?? 0;
  }

  /** Oldest first. */
  unread(name: string): Outgoing[] {
    return this.#host.outbox.pending(name).filter(({ from }) => from);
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
  post({ from, body, summary, assigns = false, quiet }: Letter, recipients: readonly string[]): Outgoing[] {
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
        this.#host.outbox.add(copy);
        if (copy.to === LEAD) this.#host.post(asMessage(copy), { quiet });
      }
    });
    return copies;
  }

  /** Sends the lead's mail again: the last baton may have ended between delivering it and noting that. */
  resendToLead(): void {
    for (const mail of this.unread(LEAD)) this.#host.post(asMessage(mail), { quiet: true });
  }

  /** Gives up the unread mail that `which` picks, and returns it. */
  fail(name: string, reason: string, which: (id: string) => boolean = () => true): Outgoing[] {
    const failed = this.unread(name).filter(({ id }) => which(id));
    if (failed.length > 0)
      this.#host.atomically(() => failed.forEach(({ id }) => this.#host.outbox.settle(name, id, reason)));
    return failed;
  }

  clear(members: readonly string[]): void {
    for (const name of [LEAD, ...members]) this.#host.outbox.forget(name);
    this.#sent.set(0);
  }
}
