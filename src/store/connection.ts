import { statSync } from 'node:fs';
import type { Database, Statement } from 'better-sqlite3';
import { UserError } from '../system/errors.ts';
import { explainStorageError, openDatabase } from './database.ts';
import { MIGRATIONS } from './schema.ts';

type Parameter = string | number | null;

/** The open `baton.db`: cached statements, and transactions whose effects wait for the commit. */
export class SqliteConnection {
  readonly #database: Database;
  readonly #statements = new Map<string, Statement>();
  readonly #inodes: string;
  #effects: (() => void)[] = [];

  constructor(file: string) {
    this.#database = openDatabase(file, MIGRATIONS);
    // 512 kB, not 16 MB: every sub-agent has a connection, and each one's commit voids the others' caches.
    this.#database.pragma('cache_size = -512');
    // A file that has only just been put in WAL mode gets its log at the first read.
    this.#database.pragma('user_version');
    this.#inodes = inodesOf(file);
  }

  /** Returns how many rows changed. */
  run(sql: string, ...parameters: Parameter[]): number {
    return this.#explained(() => this.#prepare(sql).run(...parameters).changes);
  }

  all<Row>(sql: string, ...parameters: Parameter[]): Row[] {
    return this.#explained(() => this.#prepare(sql).all(...parameters) as Row[]);
  }

  get<Row>(sql: string, ...parameters: Parameter[]): Row | undefined {
    return this.#explained(() => this.#prepare(sql).get(...parameters) as Row | undefined);
  }

  /** Commits everything that `change` stores, or none of it. Calls may nest. */
  atomically<Result>(change: () => Result): Result {
    if (!this.#database.inTransaction) this.#refuseIfGone();
    const earlier = this.#effects.length;
    let result: Result;
    try {
      result = this.#explained(() => this.#database.transaction(change).immediate());
    } catch (error) {
      this.#effects.length = earlier;
      throw error;
    }
    if (!this.#database.inTransaction) for (const effect of this.#effects.splice(0)) effect();
    return result;
  }

  /** Runs `effect` once what has been stored so far is on disk, and never if that is rolled back. */
  afterCommit(effect: () => void): void {
    if (this.#database.inTransaction) this.#effects.push(effect);
    else effect();
  }

  close(): void {
    this.#database.close();
  }

  /** SQLite goes on writing to a file that has been deleted, and all of that is lost when baton ends. */
  #refuseIfGone(): void {
    const file = this.#database.name;
    if (this.#explained(() => inodesOf(file)) === this.#inodes) return;
    throw new UserError(
      `${file} was moved, deleted or replaced, so nothing more can be saved. ` +
        'Put it back, or keep this conversation with /export and start baton again.',
    );
  }

  #prepare(sql: string): Statement {
    const statement = this.#statements.get(sql) ?? this.#database.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #explained<Result>(query: () => Result): Result {
    try {
      return query();
    } catch (error) {
      throw explainStorageError(error, this.#database.name);
    }
  }
}

function inodesOf(file: string): string {
  return [file, `${file}-wal`].map((each) => statSync(each, { throwIfNoEntry: false })?.ino).join();
}
