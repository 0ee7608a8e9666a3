import { type Item, itemSchema } from '../protocol/transcript.ts';
import type { SqliteConnection } from './connection.ts';
import { damagedItem } from './damaged.ts';
import { touchSession } from './recency.ts';
import { readStored } from './stored-json.ts';

interface ItemRow {
  id: string;
  type: string;
  body: string;
}

/** One session's transcript. It only ever grows. */
export class ItemTable {
  readonly #connection: SqliteConnection;
  readonly #sessionId: string;

  constructor(connection: SqliteConnection, sessionId: string) {
    this.#connection = connection;
    this.#sessionId = sessionId;
  }

  append(item: Item): void {
    this.#connection.atomically(() => {
      this.#connection.run(
        'INSERT INTO items (session_id, id, type, body) VALUES (?, ?, ?, ?)',
        this.#sessionId,
        item.id,
        item.type,
        JSON.stringify(item),
      );
      touchSession(this.#connection, this.#sessionId, item.at);
    });
  }

  has(id: string): boolean {
    const sql = 'SELECT 1 FROM items WHERE session_id = ? AND id = ?';
    return this.#connection.get(sql, this.#sessionId, id) !== undefined;
  }

  count(): number {
    const sql = 'SELECT count(*) AS count FROM items WHERE session_id = ?';
    return this.#connection.get<{ count: number }>(sql, this.#sessionId)?.count ?? 0;
  }

  last(count: number): Item[] {
    const sql = 'SELECT id, type, body FROM items WHERE session_id = ? ORDER BY seq DESC LIMIT ?';
    return this.#connection.all<ItemRow>(sql, this.#sessionId, count).map(this.#parse).toReversed();
  }

  /** The latest that can be read. */
  latestOf(type: Item['type']): Item | undefined {
    const sql = 'SELECT body FROM items WHERE session_id = ? AND type = ? ORDER BY seq DESC LIMIT 1 OFFSET ?';
    for (let skipped = 0; ; skipped++) {
      const row = this.#connection.get<Pick<ItemRow, 'body'>>(sql, this.#sessionId, type, skipped);
      const item = row && readStored(itemSchema, row.body);
      if (item || !row) return item;
    }
  }

  /** The item with that id and all after it. Without an id, every item. */
  from(id?: string): Item[] {
    const sql = `
      SELECT id, type, body FROM items WHERE session_id = ?
      AND seq >= coalesce((SELECT seq FROM items WHERE session_id = ? AND id = ?), 0) ORDER BY seq`;
    return this.#connection.all<ItemRow>(sql, this.#sessionId, this.#sessionId, id ?? null).map(this.#parse);
  }

  readonly #parse = ({ id, type, body }: ItemRow): Item =>
    readStored(itemSchema, body) ?? damagedItem(id, type);
}
