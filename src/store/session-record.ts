import { randomUUID } from 'node:crypto';
import type { z } from 'zod';
import type { Slot } from '../protocol/feature.ts';
import type { Connection } from './connection.ts';
import { InboxTable } from './inbox-table.ts';
import { ItemTable } from './item-table.ts';
import type { SessionLock } from './session-lock.ts';
import { readStored } from './stored-json.ts';

export interface SessionHeader {
  id: string;
  agent: string;
  workspace: string;
  /** Empty until something is said. */
  title: string;
  updatedAt: number;
}

/** Everything stored about one session, held by its only writer. */
export class SessionRecord {
  /** As it was when the session was opened. */
  readonly header: SessionHeader;
  readonly items: ItemTable;
  readonly inbox: InboxTable;
  /** Whether it was opened by copying another. */
  forked = false;
  readonly #connection: Connection;
  readonly #lock: SessionLock;

  constructor(connection: Connection, header: SessionHeader, lock: SessionLock) {
    this.header = header;
    this.items = new ItemTable(connection, header.id);
    this.inbox = new InboxTable(connection, header.id);
    this.#connection = connection;
    this.#lock = lock;
  }

  rename(title: string): void {
    const sql = 'UPDATE sessions SET title = ?, updated_at = ? WHERE id = ?';
    this.#connection.run(sql, title, Date.now(), this.header.id);
  }

  /** A value that no longer parses is kept under another key, and the slot starts empty. */
  slot<Value>(key: string, schema: z.ZodType<Value>, onSetAside?: () => void): Slot<Value> {
    return {
      get: () => {
        const sql = 'SELECT value FROM slots WHERE session_id = ? AND key = ?';
        const row = this.#connection.get<{ value: string }>(sql, this.header.id, key);
        const value = row && readStored(schema, row.value);
        if (row && value === undefined) {
          this.#setAside(key);
          onSetAside?.();
        }
        return value;
      },
      set: (value) => {
        const sql = 'INSERT OR REPLACE INTO slots (session_id, key, value) VALUES (?, ?, ?)';
        this.#connection.run(sql, this.header.id, key, JSON.stringify(value));
      },
    };
  }

  atomically<Result>(change: () => Result): Result {
    return this.#connection.atomically(change);
  }

  afterCommit(effect: () => void): void {
    this.#connection.afterCommit(effect);
  }

  /** Lets another process open the session. One in which nothing was said is not kept. */
  close(): void {
    let discard = false;
    try {
      discard = this.#connection.run(`DELETE FROM sessions WHERE id = ? AND title = ''`, this.header.id) > 0;
    } catch {
      // An empty session is never listed, so a full disk need not keep anyone from leaving it.
    }
    this.#lock.release({ discard });
  }

  #setAside(key: string): void {
    const sql = 'UPDATE slots SET key = ? WHERE session_id = ? AND key = ?';
    this.#connection.run(sql, `unreadable:${key}:${randomUUID()}`, this.header.id, key);
  }
}
