import type { Database } from 'better-sqlite3';
import type { Direction, TurnStart } from './journal.ts';
import type { Snapshot } from './snapshot.ts';
import type { BytePath, PathChange, Version } from './version.ts';

type Stored<Value> = Omit<Value, 'found' | 'skipped'> & {
  found: [BytePath, Version][];
  skipped: BytePath[];
};

interface Records {
  /** The turn that is being watched, and its calls of `write` and `edit`: the finished and the running. */
  watch: { turn: TurnStart; written: PathChange[]; writing: PathChange[] };
  baseline: Stored<Snapshot>;
  /** An `/undo` or `/redo` that is changing files. Without `id`, its turn is the top one. */
  revert: { direction: Direction; id?: string; changes: PathChange[] };
}

export type WatchedTurn = Records['watch'];

/** What a session is about to do to files. It is committed first, so that a kill leaves a record. */
export class Pending {
  readonly #database: Database;
  readonly #session: string;

  constructor(database: Database, session: string) {
    this.#database = database;
    this.#session = session;
  }

  set<Kind extends keyof Records>(kind: Kind, record: Records[Kind]): void {
    this.#database
      .prepare('INSERT OR REPLACE INTO pending VALUES (?, ?, ?, ?)')
      .run(this.#session, kind, Date.now(), JSON.stringify(record));
  }

  get<Kind extends keyof Records>(kind: Kind): Records[Kind] | undefined {
    const body = this.#database
      .prepare<string[], string>('SELECT body FROM pending WHERE session = ? AND kind = ?')
      .pluck()
      .get(this.#session, kind);
    return body === undefined ? undefined : (JSON.parse(body) as Records[Kind]);
  }

  setBaseline({ found, skipped, git }: Snapshot): void {
    const present = [...found].filter((entry): entry is [BytePath, Version] => entry[1] !== undefined);
    this.set('baseline', { found: present, skipped: [...skipped], git });
  }

  getBaseline(): Snapshot | undefined {
    const stored = this.get('baseline');
    return stored && { ...stored, found: new Map(stored.found), skipped: new Set(stored.skipped) };
  }

  clear(...kinds: (keyof Records)[]): void {
    const remove = this.#database.prepare('DELETE FROM pending WHERE session = ? AND kind = ?');
    for (const kind of kinds) remove.run(this.#session, kind);
  }
}
