import { createHash } from 'node:crypto';
import { existsSync, readdirSync, rmSync, statSync, utimesSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Database } from 'better-sqlite3';
import { openDatabase } from '../../store/database.ts';
import type { BytePath } from './version.ts';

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
  const database = openDatabase(storeOf(folder, workspace), [SCHEMA, WRITE_AHEAD]);
  const cutoff = Date.now() - KEPT_MS;
  utimesSync(database.name, new Date(), new Date());
  dropStores(folder, cutoff);
  database.transaction(() => dropOldVersions(database, cutoff)).immediate();
  return database;
}

/** Brings a session's turns over from the store of a folder that it has left, with their paths and their copies. */
export function moveTurns(database: Database, session: string, from: BytePath, to: BytePath): void {
  const former = storeOf(dirname(database.name), from);
  if (from === to || !existsSync(former)) return;
  const [old, now] = [from, to].map((root) => `"path":${JSON.stringify(`${root}/`).slice(0, -1)}`);
  const run = (sql: string): unknown => database.prepare(sql).run({ session, old, now });
  const hashes = `SELECT atom FROM (
      SELECT changes AS body FROM former.turns WHERE session = :session
      UNION ALL SELECT body FROM former.pending WHERE session = :session AND kind != 'baseline'
    ) AS records, json_tree(records.body) WHERE key = 'hash'`;
  database.prepare('ATTACH ? AS former').run(former);
  try {
    // SQLite does not commit two files as one, so the originals go only once the copies are safe.
    database
      .transaction(() => {
        for (const table of ['blobs', 'uses'])
          run(`INSERT OR IGNORE INTO ${table} SELECT * FROM former.${table} WHERE hash IN (${hashes})`);
        run(`INSERT OR IGNORE INTO turns
        SELECT NULL, session, id, stack, label, replace(changes, :old, :now), at, head, gap
        FROM former.turns WHERE session = :session ORDER BY seq`);
        // A baseline leans on the old folder's git index.
        run(`INSERT OR IGNORE INTO pending SELECT session, kind, at, replace(body, :old, :now)
        FROM former.pending WHERE session = :session AND kind != 'baseline'`);
      })
      .immediate();
    for (const table of ['turns', 'pending']) run(`DELETE FROM former.${table} WHERE session = :session`);
  } finally {
    database.exec('DETACH former');
  }
}

function storeOf(folder: string, workspace: BytePath): string {
  return join(folder, `${createHash('sha256').update(workspace).digest('hex').slice(0, 24)}.db`);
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
