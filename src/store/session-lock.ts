import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';
import { codeOf, UserError } from '../system/errors.ts';
import { createPrivately, explainStorageError } from './database.ts';

/** Long enough for a process that was just told to end to let go. */
const PATIENCE_MS = 500;
const WAIT_MS = 20_000;
const RETRY_MS = 20;

export interface SessionLock {
  /** `discard` removes the file too, which is safe only for a session that nobody else can know of. */
  release(options?: { discard: boolean }): void;
}

export function lockFileOf(sessionsDb: string, id: string): string {
  return join(dirname(sessionsDb), 'locks', encodeURIComponent(id));
}

/**
 * Takes the lock, or returns nothing if someone has it. It is an open transaction on an empty database,
 * because that is a file lock: the system frees it however the process dies, so none is ever stale.
 */
export function lockSession(file: string, patienceMs = PATIENCE_MS): SessionLock | undefined {
  try {
    createPrivately(file);
    return hold(new Sqlite(file, { timeout: patienceMs }));
  } catch (error) {
    if (codeOf(error) === 'SQLITE_BUSY') return undefined;
    throw explainStorageError(error, file);
  }
}

/** Runs `work` under the lock, or fails with `busy`. It waits on a timer, since SQLite's own wait would block the thread. */
export async function whileLocked<Result>(
  file: string,
  busy: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const deadline = Date.now() + WAIT_MS;
  while (Date.now() < deadline) {
    const lock = lockSession(file, 0);
    if (lock) return work().finally(() => lock.release());
    await sleep(Math.random() * RETRY_MS);
  }
  throw new UserError(busy);
}

function hold(database: Sqlite.Database): SessionLock {
  try {
    database.exec('PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE');
  } catch (error) {
    database.close();
    throw error;
  }
  return {
    release(options) {
      database.close();
      if (options?.discard) rmSync(database.name, { force: true });
    },
  };
}

/** Whether someone has the lock. It only reads, so two who ask at once do not take each other for the holder. */
export function isLocked(file: string): boolean {
  let database: Sqlite.Database | undefined;
  try {
    database = new Sqlite(file, { readonly: true, timeout: 0 });
    database.pragma('schema_version');
    return false;
  } catch (error) {
    return codeOf(error) === 'SQLITE_BUSY';
  } finally {
    database?.close();
  }
}
