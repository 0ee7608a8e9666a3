import type { MailEntry } from '../protocol/team.ts';
import { SNAPSHOT_BOUNDS } from '../protocol/team-bounds.ts';
import type { SqliteConnection } from './connection.ts';

/** A message that its recipient has yet to read. */
export interface QueuedMail extends Omit<MailEntry, 'state' | 'reason'> {
  body: string;
  /** Whether it gives its recipient work to report on. */
  assigns: boolean;
}

const ENTRY = 'id, at, sender AS "from", recipient AS "to", text';

/** The mail log of the team that one session leads. A body is kept until it has been read. */
export class MailTable {
  readonly #connection: SqliteConnection;
  readonly #sessionId: string;

  constructor(connection: SqliteConnection, sessionId: string) {
    this.#connection = connection;
    this.#sessionId = sessionId;
  }

  add({ id, at, from, to, text, body, assigns }: QueuedMail): void {
    const sql = `
      INSERT INTO mail (session_id, id, at, sender, recipient, text, body, assigns, state)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, 'queued')`;
    this.#connection.run(sql, this.#sessionId, id, at, from, to, text, body, Number(assigns));
  }

  /** With a reason, it failed. */
  settle(id: string, reason?: string): void {
    const sql = 'UPDATE mail SET state = ?, reason = ?, body = NULL WHERE session_id = ? AND id = ?';
    this.#connection.run(sql, reason ? 'failed' : 'delivered', reason ?? null, this.#sessionId, id);
  }

  /** Oldest first. */
  queued(): QueuedMail[] {
    const sql = `SELECT ${ENTRY}, body, assigns FROM mail WHERE session_id = ? AND state = 'queued' ORDER BY seq`;
    return this.#connection
      .all<Omit<QueuedMail, 'assigns'> & { assigns: number }>(sql, this.#sessionId)
      .map((row) => ({ ...row, assigns: row.assigns === 1 }));
  }

  /** As many as a snapshot holds, oldest first. */
  latest(): MailEntry[] {
    const sql = `SELECT ${ENTRY}, state, reason FROM mail WHERE session_id = ? ORDER BY seq DESC LIMIT ?`;
    return this.#connection
      .all<Omit<MailEntry, 'reason'> & { reason: string | null }>(sql, this.#sessionId, SNAPSHOT_BOUNDS.mail)
      .map((row) => ({ ...row, reason: row.reason ?? undefined }))
      .toReversed();
  }

  lastFrom(sender: string): Pick<MailEntry, 'to' | 'text'> | undefined {
    const sql = `SELECT ${ENTRY} FROM mail WHERE session_id = ? AND sender = ? ORDER BY seq DESC LIMIT 1`;
    return this.#connection.get(sql, this.#sessionId, sender);
  }

  clear(): void {
    this.#connection.run('DELETE FROM mail WHERE session_id = ?', this.#sessionId);
  }
}
