import { createHash } from 'node:crypto';
import { readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { Database } from 'better-sqlite3';
import { openDatabase } from '../../store/database.ts';

const KEPT_MS = 30 * 24 * 3600 * 1000;
const MAX_OLD_BYTES = 2 ** 30;

const SCHEMA = `
  CREATE TABLE blobs (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL);
  -- Apart from the bytes, so that marking or pruning does not page through them.
  CREATE TABLE uses (hash TEXT PRIMARY KEY, size INTEGER NOT NULL, at INTEGER NOT NULL) WITHOUT ROWID;
  CREATE TABLE files (path TEXT PRIMARY KEY, stamp TEXT NOT NULL, hash TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE turns (
    seq INTEGER PRIMARY KEY, session TEXT NOT NULL, id TEXT NOT NULL, stack TEXT NOT NULL,
    label TEXT NOT NULL, changes TEXT NOT NULL, at INTEGER NOT NULL, UNIQUE (session, id)
  );`;

const WRITE_AHEAD = `
  ALTER TABLE turns ADD COLUMN head TEXT;
  ALTER TABLE turns ADD COLUMN gap TEXT;
  CREATE TABLE pending (
    session TEXT NOT NULL, kind TEXT NOT NULL, at INTEGER NOT NULL, body TEXT NOT NULL, PRIMARY KEY (session, kind)
  );
  CREATE TABLE exact_index (body TEXT NOT NULL, size INTEGER NOT NULL);`;

/** Opens a workspace's snapshots, and drops what has aged out of every workspace's. */
export function openSnapshots(folder: string, workspace: string): Database {
  const name = createHash('sha256').update(workspace).digest('hex').slice(0, 24);
  const database = openDatabase(join(folder, `${name}.db`), [SCHEMA, WRITE_AHEAD]);
  const cutoff = Date.now() - KEPT_MS;
  utimesSync(database.name, new Date(), new Date());
  dropStores(folder, cutoff);
  database.transaction(() => dropOldVersions(database, cutoff)).immediate();
  return database;
}

function dropStores(folder: string, cutoff: number): void {
  for (const name of readdirSync(folder).filter((each) => each.endsWith('.db'))) {
    const file = join(folder, name);
    if ((statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? cutoff) >= cutoff) continue;
    for (const suffix of ['-git', '-wal', '-shm', ''])
      rmSync(file + suffix, { force: true, recursive: true });
  }
}

function dropOldVersions(database: Database, cutoff: number): void {
  const old = `SELECT hash, at, sum(size) OVER (ORDER BY at DESC, hash) AS total
    FROM uses WHERE hash NOT IN (SELECT hash FROM files)`;
  const dropped = database
    .prepare(
      `DELETE FROM uses WHERE hash IN (SELECT hash FROM (${old}) WHERE at < ? OR total > ?) RETURNING hash`,
    )
    .pluck()
    .all(cutoff, MAX_OLD_BYTES);
  const dropBlob = database.prepare('DELETE FROM blobs WHERE hash = ?');
  for (const hash of dropped) dropBlob.run(hash);
  for (const table of ['turns', 'pending']) database.prepare(`DELETE FROM ${table} WHERE at < ?`).run(cutoff);
}
