import type { Outbox, Outgoing } from '../protocol/outbox.ts';
import type { MailEntry } from '../protocol/team.ts';
import { SNAPSHOT_BOUNDS } from '../protocol/team-bounds.ts';
import type { SqliteConnection } from './connection.ts';

// The table is called `mail`, after its first use. A row whose sender is empty is not a team's mail.
const ENTRY = 'id, at, sender AS "from", recipient AS "to", text';

/** One session's outbox. Settled mail keeps its row, without the body, for the `MailLog`. */
export class OutboxTable implements Outbox {
  readonly #connection: SqliteConnection;
  readonly #sessionId: string;
  /** The pending messages as committed, by recipient and id. The table has no index for them. */
  #known: Map<string, Map<string, Outgoing>> | undefined;

  constructor(connection: SqliteConnection, sessionId: string) {
    this.#connection = connection;
    this.#sessionId = sessionId;
  }

  add(message: Outgoing): void {
    const { id, at, from = '', to, text, body, assigns } = message;
    const box = this.#boxOf(to);
    const sql = `
      INSERT INTO mail (session_id, id, at, sender, recipient, text, body, assigns, state)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'queued')`;
    this.#connection.run(sql, this.#sessionId, id, at, from, to, text, body, Number(assigns));
    this.#connection.afterCommit(() => box.set(id, message));
  }

  pending(to: string): Outgoing[] {
    return [...this.#boxOf(to).values()];
  }

  settle(to: string, id: string, failure?: string): Outgoing | undefined {
    const box = this.#boxOf(to);
    const message = box.get(id);
    if (!message) return undefined;
    const sql = 'UPDATE mail SET state = ?, reason = ?, body = NULL WHERE id = ?';
    if (message.from) this.#connection.run(sql, failure ? 'failed' : 'delivered', failure ?? null, id);
    else this.#connection.run('DELETE FROM mail WHERE id = ?', id);
    this.#connection.afterCommit(() => box.delete(id));
    return message;
  }

  forget(to: string): void {
    const box = this.#boxOf(to);
    this.#connection.run('DELETE FROM mail WHERE session_id = ? AND recipient = ?', this.#sessionId, to);
    this.#connection.afterCommit(() => box.clear());
  }

  #boxOf(to: string): Map<string, Outgoing> {
    if (!this.#known) {
      const stored = this.#read();
      this.#known = new Map();
      for (const message of stored) this.#boxOf(message.to).set(message.id, message);
    }
    const box = this.#known.get(to) ?? new Map<string, Outgoing>();
    this.#known.set(to, box);
    return box;
  }

  #read(): Outgoing[] {
    const sql = `SELECT ${ENTRY}, body, assigns FROM mail WHERE session_id = ? AND state = 'queued' ORDER BY seq`;
    return this.#connection
      .all<Omit<Outgoing, 'assigns'> & { assigns: number }>(sql, this.#sessionId)
      .map((row) => ({ ...row, from: row.from || undefined, assigns: row.assigns === 1 }));
  }
}

/** Reads the mail, pending or settled, of the team that one session leads. */
export class MailLog {
  readonly #connection: SqliteConnection;
  readonly #sessionId: string;

  constructor(connection: SqliteConnection, sessionId: string) {
    this.#connection = connection;
    this.#sessionId = sessionId;
  }

  /** As many as a snapshot holds, oldest first. */
  latest(): MailEntry[] {
    const sql = `
      SELECT ${ENTRY}, state, reason FROM mail WHERE session_id = ? AND sender != '' ORDER BY seq DESC LIMIT ?`;
    return this.#connection
      .all<Omit<MailEntry, 'reason'> & { reason: string | null }>(sql, this.#sessionId, SNAPSHOT_BOUNDS.mail)
      .map((row) => ({ ...row, reason: row.reason ?? undefined }))
      .toReversed();
  }

  lastFrom(sender: string): Pick<MailEntry, 'to' | 'text'> | undefined {
    const sql = `SELECT ${ENTRY} FROM mail WHERE session_id = ? AND sender = ? ORDER BY seq DESC LIMIT 1`;
    return this.#connection.get(sql, this.#sessionId, sender);
  }
}
