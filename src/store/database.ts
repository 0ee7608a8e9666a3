import { closeSync, mkdirSync, openSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname } from 'node:path';
import Sqlite, { type Database } from 'better-sqlite3';
import { codeOf, messageOf, UserError } from '../system/errors.ts';
import { shellQuote } from '../system/text.ts';

const BUSY_TIMEOUT_MS = 10_000;

/** Opens or creates an owner-only database, and runs the migrations that it has not had. */
export function openDatabase(file: string, migrations: readonly string[]): Database {
  let database: Database | undefined;
  try {
    createPrivately(file);
    database = new Sqlite(file, { timeout: BUSY_TIMEOUT_MS });
    // Before any pragma that writes, so that a newer version's file stays untouched.
    const version = supportedVersion(database, migrations);
    enterWal(database);
    // In WAL mode this survives any crash of the process, without an fsync per commit.
    database.pragma('synchronous = NORMAL');
    database.pragma('foreign_keys = ON');
    if (version < migrations.length) migrate(database, migrations);
    return database;
  } catch (error) {
    database?.close();
    throw explainStorageError(error, file);
  }
}

/** SQLite gives its journal files the permissions of the main one. */
export function createPrivately(file: string): void {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  try {
    // Exclusive, because closing any descriptor of an existing file drops this process's locks on it.
    closeSync(openSync(file, 'wx', 0o600));
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

function supportedVersion(database: Database, migrations: readonly string[]): number {
  const version = Number(database.pragma('user_version', { simple: true }));
  if (version <= migrations.length) return version;
  throw new UserError(
    `${database.name} was written by a newer baton (format ${version}; this one reads up to ` +
      `${migrations.length}). It has not been changed. Upgrade baton, or set BATON_HOME to another folder.`,
  );
}

/** Two processes that create a file together can deadlock here, which SQLite reports without waiting. */
function enterWal(database: Database): void {
  const deadline = Date.now() + BUSY_TIMEOUT_MS;
  for (;;) {
    try {
      database.pragma('journal_mode = WAL');
      return;
    } catch (error) {
      if (codeOf(error) !== 'SQLITE_BUSY' || Date.now() > deadline) throw error;
    }
  }
}

function migrate(database: Database, migrations: readonly string[]): void {
  database
    .transaction(() => {
      // Read again under the write lock: another baton may have got here first.
      for (const migration of migrations.slice(supportedVersion(database, migrations))) {
        database.exec(migration);
      }
      database.pragma(`user_version = ${migrations.length}`);
    })
    .immediate();
}

/** After `nvm use`, or an install that ran no scripts. The package's own script works whoever installed it. */
function rebuildAdvice(cause: string): UserError {
  const folder = dirname(createRequire(import.meta.url).resolve('better-sqlite3/package.json'));
  return new UserError(
    `SQLite's binding ${cause}. To build it for Node ${process.versions.node}, run:\nnpm run install --prefix ${shellQuote(folder)}`,
  );
}

const REMEDIES: [code: RegExp, advice: string][] = [
  [/^(SQLITE_FULL|ENOSPC|EDQUOT)/, 'the disk is full. Free some space, then try again.'],
  [/^SQLITE_IOERR/, 'the disk is full or failing. Free some space, then try again.'],
  [/^SQLITE_BUSY/, 'another program has it locked. Close that program, then try again.'],
  [/^SQLITE_(NOTADB|CORRUPT)/, 'it is damaged. Move it aside, and baton will start a new one.'],
  [
    /^(SQLITE_(CANTOPEN|READONLY|PERM)|EACCES|EPERM|EROFS|ENOTDIR|ENOENT|EEXIST)/,
    'it cannot be written. Check its folder and permissions, or set BATON_HOME to another folder.',
  ],
];

/** Turns a failure of the disk or the file into advice. Any other error is returned as it is. */
export function explainStorageError(error: unknown, file: string): unknown {
  if (codeOf(error) === 'ERR_DLOPEN_FAILED') return rebuildAdvice('was built for another Node or system');
  if (messageOf(error).startsWith('Could not locate the bindings file'))
    return rebuildAdvice('was never built');
  const advice = REMEDIES.find(([code]) => code.test(codeOf(error) ?? ''))?.[1];
  return advice ? new UserError(`Cannot use ${file}: ${advice}`, { cause: messageOf(error) }) : error;
}
