import type { Database } from 'better-sqlite3';
import type { Head } from './git.ts';
import { type PathChange, combine } from './version.ts';

export type Direction = 'undo' | 'redo';

export interface TurnName {
  id: string;
  /** The start of the message that began it. */
  label: string;
}

export interface TurnStart extends TurnName {
  head?: Head;
}

export interface UndoTurn extends TurnStart {
  changes: PathChange[];
  /** What the user must be told of how the record came to be cut short. */
  gap?: string;
}

/** All that was recorded since a prompt. The turns `before` it stay out, however late they were written down. */
export interface TurnSpan {
  label: string;
  since: number;
  before: string[];
}

type TurnRow = TurnName & { changes: string; head: string | null; gap: string | null };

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

  add(stack: Direction, turn: UndoTurn): void {
    if (turn.changes.length === 0 && !turn.gap) return;
    this.#database
      .transaction(() => {
        this.#extend(stack, turn);
        this.#extend('total', { ...TOTAL, changes: turn.changes });
      })
      .immediate();
  }

  top(stack: Direction): UndoTurn | undefined {
    return this.#latest('stack', stack);
  }

  turn(id: string): UndoTurn | undefined {
    return this.#latest('id', id);
  }

  /** The turns of a span that have not been undone, oldest first. */
  within({ since, before }: TurnSpan): UndoTurn[] {
    return this.#database
      .prepare<[string, number], string>(
        `SELECT id FROM turns WHERE session = ? AND stack = 'undo' AND at >= ? ORDER BY seq`,
      )
      .pluck()
      .all(this.#session, since)
      .flatMap((id) => (before.includes(id) ? [] : (this.turn(id) ?? [])));
  }

  copyTo(session: string): void {
    this.#database
      .prepare(
        `INSERT INTO turns SELECT NULL, ?, id, stack, label, changes, at, head, gap
        FROM turns WHERE session = ? ORDER BY seq`,
      )
      .run(session, this.#session);
  }

  total(): PathChange[] {
    return this.#latest('id', TOTAL.id)?.changes ?? [];
  }

  /** A turn with nothing to revert and nothing to tell is removed. */
  replace(stack: Direction | 'total', { id, label, changes, head, gap }: UndoTurn): void {
    this.#database.prepare('DELETE FROM turns WHERE session = ? AND id = ?').run(this.#session, id);
    if (changes.length === 0 && !gap) return;
    this.#database
      .prepare('INSERT INTO turns VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)')
      .run(this.#session, id, stack, label, JSON.stringify(changes), Date.now(), JSON.stringify(head), gap);
  }

  #extend(stack: Direction | 'total', later: UndoTurn): void {
    const earlier = this.#latest('id', later.id);
    const changes = combine(earlier?.changes ?? [], later.changes);
    this.replace(stack, {
      ...later,
      changes,
      head: earlier?.head ?? later.head,
      gap: later.gap ?? earlier?.gap,
    });
  }

  #latest(column: 'id' | 'stack', value: string): UndoTurn | undefined {
    const row = this.#database
      .prepare<string[], TurnRow>(
        `SELECT id, label, changes, head, gap FROM turns WHERE session = ? AND ${column} = ? ORDER BY seq DESC LIMIT 1`,
      )
      .get(this.#session, value);
    if (!row) return undefined;
    const head = row.head === null ? undefined : (JSON.parse(row.head) as Head);
    return { ...row, changes: JSON.parse(row.changes) as PathChange[], head, gap: row.gap ?? undefined };
  }
}
