import { messageSchema, type PendingMessage } from '../protocol/inbox.ts';
import type { SqliteConnection } from './connection.ts';
import { requireStored } from './stored-json.ts';

export type Settled = 'delivered' | 'dropped';

/** One session's inbox. A settled message keeps its row, so that sending it again changes nothing. */
export class InboxTable {
  readonly #connection: SqliteConnection;
  readonly #sessionId: string;
  /** The pending messages as committed, which spares parsing a long queue several times for each change. */
  #known: PendingMessage[] | undefined;
  #writes = 0;
  /** The latest write that is known to be committed. */
  #committed = 0;

  constructor(connection: SqliteConnection, sessionId: string) {
    this.#connection = connection;
    this.#sessionId = sessionId;
  }

  /** False if a message with that id was ever added. */
  add({ state, ...message }: PendingMessage): boolean {
    const sql = `
      INSERT INTO inbox (session_id, id, state, body, position) VALUES (?, ?, ?, ?,
        (SELECT coalesce(max(position), 0) + 1 FROM inbox WHERE session_id = ? AND body IS NOT NULL))
      ON CONFLICT DO NOTHING`;
    const body = JSON.stringify(message);
    if (this.#connection.run(sql, this.#sessionId, message.id, state, body, this.#sessionId) === 0)
      return false;
    this.#wrote((known) => [...known, { ...message, state }]);
    return true;
  }

  pending(): PendingMessage[] {
    return this.#committed === this.#writes ? [...(this.#known ??= this.#read())] : this.#read();
  }

  /** Rewrites a pending message, which keeps its place. */
  update({ state, ...message }: PendingMessage): void {
    const sql = 'UPDATE inbox SET state = ?, body = ? WHERE session_id = ? AND id = ? AND body IS NOT NULL';
    this.#connection.run(sql, state, JSON.stringify(message), this.#sessionId, message.id);
    this.#wrote((known) => known.map((each) => (each.id === message.id ? { ...message, state } : each)));
  }

  /** False if it was not pending. */
  settle(id: string, state: Settled): boolean {
    const sql = `
      UPDATE inbox SET state = ?, body = NULL WHERE session_id = ? AND id = ? AND body IS NOT NULL`;
    if (this.#connection.run(sql, state, this.#sessionId, id) === 0) return false;
    this.#wrote((known) => known.filter((each) => each.id !== id));
    return true;
  }

  /** Absent unless it has been settled. */
  outcomeOf(id: string): Settled | undefined {
    const sql = 'SELECT state FROM inbox WHERE session_id = ? AND id = ? AND body IS NULL';
    return this.#connection.get<{ state: Settled }>(sql, this.#sessionId, id)?.state;
  }

  /** Takes the ids of all pending messages. */
  reorder(ids: readonly string[]): void {
    const sql = 'UPDATE inbox SET position = ? WHERE session_id = ? AND id = ?';
    this.#connection.atomically(() => {
      for (const [position, id] of ids.entries()) this.#connection.run(sql, position, this.#sessionId, id);
      this.#wrote(() => undefined);
    });
  }

  #read(): PendingMessage[] {
    const sql = `
      SELECT state, body FROM inbox INDEXED BY inbox_pending
      WHERE session_id = ? AND body IS NOT NULL ORDER BY position`;
    return this.#connection
      .all<{ state: PendingMessage['state']; body: string }>(sql, this.#sessionId)
      .map(({ state, body }) => ({ ...requireStored(messageSchema, body, this.#sessionId), state }));
  }

  /** Follows a write once it is committed. After one that was rolled back, the table is read again. */
  #wrote(change: (known: PendingMessage[]) => PendingMessage[] | undefined): void {
    const write = ++this.#writes;
    this.#connection.afterCommit(() => {
      this.#known = this.#known && write === this.#committed + 1 ? change(this.#known) : undefined;
      this.#committed = Math.max(this.#committed, write);
    });
  }
}
