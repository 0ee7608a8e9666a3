import { existsSync, readFileSync } from 'node:fs';
import Sqlite, { type Database, type Statement } from 'better-sqlite3';
import { messageOf } from '../../system/errors.ts';
import type { Fields } from '../../system/fields.ts';
import { describeFile, type StoreFile } from './files.ts';
import type { ReaderContext, Source } from './reader.ts';

const MAX_COPIED_BYTES = 32 * 1024 * 1024;
/** The two bytes of the header that say which kind of journal a database has. */
const JOURNAL_KIND = { start: 18, end: 20, rollback: 1 };

type SqlArgument = string | number;

/** An agent's SQLite database, only ever read. One connection serves a whole synchronous refresh, then closes. */
export class StoreDatabase {
  readonly file: StoreFile;
  readonly #statements = new Map<string, Statement<SqlArgument[], Fields>>();
  #connection: Database | undefined;

  constructor(file: StoreFile) {
    this.file = file;
  }

  all(sql: string, ...parameters: SqlArgument[]): Fields[] {
    return this.#prepare(sql).all(...parameters);
  }

  /** Streams the rows. */
  rows(sql: string, ...parameters: SqlArgument[]): Iterable<Fields> {
    return this.#prepare(sql).iterate(...parameters);
  }

  /** Those of the `wanted` columns that this version of the table has. */
  columns(table: string, wanted: string[]): string[] {
    const present = this.all('SELECT name FROM pragma_table_info(?)', table).map((column) => column.name);
    return wanted.filter((name) => present.includes(name));
  }

  #prepare(sql: string): Statement<SqlArgument[], Fields> {
    if (!this.#connection) {
      this.#connection = connect(this.file);
      queueMicrotask(() => this.close());
    }
    const statement = this.#statements.get(sql) ?? this.#connection.prepare<SqlArgument[], Fields>(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  /** For a reader that opens hundreds, and so cannot keep them all until the refresh ends. */
  close(): void {
    this.#connection?.close();
    this.#connection = undefined;
    this.#statements.clear();
  }
}

/** The sessions in the database at `path`. If there is none they are none, and a broken one is named and skipped. */
export function databaseSources(
  path: string,
  context: ReaderContext,
  list: (database: StoreDatabase) => Source[],
): Source[] {
  const file = describeFile(path, context);
  try {
    return file ? list(new StoreDatabase(file)) : [];
  } catch (error) {
    context.warn(path, messageOf(error));
    return [];
  }
}

/** Even a read-only connection leaves journal files beside an idle WAL database, so a small one is read from a copy. */
function connect({ path, size }: StoreFile): Database {
  const inUse = existsSync(`${path}-wal`) || existsSync(`${path}-journal`);
  if (inUse || size > MAX_COPIED_BYTES || size < JOURNAL_KIND.end)
    return new Sqlite(path, { readonly: true });
  const copy = readFileSync(path).fill(JOURNAL_KIND.rollback, JOURNAL_KIND.start, JOURNAL_KIND.end);
  return new Sqlite(copy, { readonly: true });
}
