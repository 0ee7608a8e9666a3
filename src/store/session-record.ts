import { randomUUID } from 'node:crypto';
import { z } from 'zod';
import type { Slot } from '../protocol/feature.ts';
import { messageSchema } from '../protocol/inbox.ts';
import { clip } from '../system/text.ts';
import type { SqliteConnection } from './connection.ts';
import { InboxTable } from './inbox-table.ts';
import { ItemTable } from './item-table.ts';
import { OutboxTable } from './outbox-table.ts';
import { touchSession } from './recency.ts';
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
  readonly outbox: OutboxTable;
  /** Whether it was opened by copying another. */
  forked = false;
  readonly #connection: SqliteConnection;
  readonly #lock: SessionLock;
  #holders = new Set<SessionRecord>([this]);

  constructor(connection: SqliteConnection, header: SessionHeader, lock: SessionLock) {
    this.header = header;
    this.items = new ItemTable(connection, header.id);
    this.inbox = new InboxTable(connection, header.id);
    this.outbox = new OutboxTable(connection, header.id);
    this.#connection = connection;
    this.#lock = lock;
  }

  rename(title: string): void {
    this.atomically(() => {
      this.#connection.run('UPDATE sessions SET title = ? WHERE id = ?', title, this.header.id);
      touchSession(this.#connection, this.header.id, Date.now());
    });
  }

  /** Makes it another agent's session. Each has its own `vendor-` slots, kept under its name while it is away. */
  handTo(agent: string): void {
    const { id } = this.header;
    const putAway = `
      UPDATE slots SET key = 'away:' || (SELECT agent FROM sessions WHERE id = session_id) || ':' || key
      WHERE session_id = ? AND key GLOB 'vendor-*'`;
    const bringBack = 'UPDATE slots SET key = substr(key, ?) WHERE session_id = ? AND instr(key, ?) = 1';
    const prefix = `away:${agent}:`;
    this.atomically(() => {
      this.#connection.run(putAway, id);
      this.#connection.run(bringBack, prefix.length + 1, id, prefix);
      this.#connection.run('UPDATE sessions SET agent = ? WHERE id = ?', agent, id);
    });
  }

  /** The same session in another workspace. The lock is held until both records are closed. */
  movedTo(workspace: string): SessionRecord {
    this.atomically(() => {
      this.#connection.run('UPDATE sessions SET workspace = ? WHERE id = ?', workspace, this.header.id);
      touchSession(this.#connection, this.header.id, Date.now());
    });
    const sql = 'SELECT title, agent FROM sessions WHERE id = ?';
    const header = {
      ...this.header,
      ...this.#connection.get<Pick<SessionHeader, 'title' | 'agent'>>(sql, this.header.id),
      workspace,
    };
    const moved = new SessionRecord(this.#connection, header, this.#lock);
    moved.forked = this.forked;
    moved.#holders = this.#holders.add(moved);
    return moved;
  }

  /** Takes waiting messages that no longer parse out of the inbox, and shows the user what is left of them. */
  setAsideDamagedMessages(): void {
    const sql = 'SELECT id, body FROM inbox WHERE session_id = ? AND body IS NOT NULL';
    for (const { id, body } of this.#connection.all<{ id: string; body: string }>(sql, this.header.id)) {
      if (readStored(messageSchema, body)) continue;
      const text = `A waiting message is damaged, and was set aside unsent. It reads: ${clip(body, 2000)}`;
      this.atomically(() => {
        this.slot(`unreadable:inbox:${id}`, z.string()).set(body);
        this.inbox.settle(id, 'dropped');
        this.items.append({ type: 'info', id: randomUUID(), at: Date.now(), level: 'warning', text });
      });
    }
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
    this.#holders.delete(this);
    if (this.#holders.size > 0) return;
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
