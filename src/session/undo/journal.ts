import type { Database } from 'better-sqlite3';
import { type Change, combine } from './version.ts';

export type Direction = 'undo' | 'redo';

export interface TurnName {
  id: string;
  /** The start of the message that began it. */
  label: string;
}

export interface Turn extends TurnName {
  changes: Change[];
}

/** The row that sums up the session, beside those on the two stacks. */
const TOTAL = { id: 'total', label: '' };

/** What each turn of a session changed. An undo is a turn too, on the stack that `/redo` reverts. */
export class Journal {
  readonly #database: Database;
  readonly #session: string;

  constructor(database: Database, session: string) {
    this.#database = database;
    this.#session = session;
  }

  add(stack: Direction, turn: TurnName, changes: readonly Change[]): void {
    if (changes.length === 0) return;
    this.#database
      .transaction(() => {
        this.#extend(stack, turn, changes);
        this.#extend('total', TOTAL, changes);
      })
      .immediate();
  }

  top(stack: Direction): Turn | undefined {
    return this.#latest('stack', stack);
  }

  total(): Change[] {
    return this.#latest('id', TOTAL.id)?.changes ?? [];
  }

  remove(id: string): void {
    this.#database.prepare('DELETE FROM turns WHERE session = ? AND id = ?').run(this.#session, id);
  }

  #extend(stack: Direction | 'total', { id, label }: TurnName, later: readonly Change[]): void {
    const changes = combine(this.#latest('id', id)?.changes ?? [], later);
    this.remove(id);
    if (changes.length === 0) return;
    this.#database
      .prepare('INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?)')
      .run(this.#session, id, stack, label, JSON.stringify(changes), Date.now());
  }

  #latest(column: 'id' | 'stack', value: string): Turn | undefined {
    const row = this.#database
      .prepare<string[], TurnName & { changes: string }>(
        `SELECT id, label, changes FROM turns WHERE session = ? AND ${column} = ? ORDER BY seq DESC LIMIT 1`,
      )
      .get(this.#session, value);
    return row && { ...row, changes: JSON.parse(row.changes) as Change[] };
  }
}
