import type { Database } from 'better-sqlite3';
import type { SessionRef } from '../protocol/history.ts';
import { PassageStore } from './search/passage-store.ts';
import { RequestStore } from './usage/request-store.ts';

/** Removes sessions from the index, and leaves only their names so that no refresh brings them back. */
export function forgetSessions(db: Database, refs: readonly SessionRef[]): void {
  const passages = new PassageStore(db);
  const requests = new RequestStore(db);
  const named = db.prepare<[string, string], { key: number; source: string }>(
    'SELECT key, source FROM sessions WHERE agent = ? AND id = ?',
  );
  const remove = db.prepare('DELETE FROM sessions WHERE key = ?');
  const remember = db.prepare('INSERT OR IGNORE INTO forgotten (agent, source) VALUES (?, ?)');
  db.transaction(() => {
    for (const { agent, id } of refs) {
      for (const { key, source } of named.all(agent, id)) {
        passages.remove(key);
        requests.remove(key);
        remove.run(key);
        remember.run(agent, source);
      }
    }
  }).immediate();
}

/**
 * Deleted text lingers in full-text segments, free pages and the write-ahead log, so this rewrites all three.
 * False if another baton was reading the log, which then keeps its old pages until they are overwritten.
 */
export function scrubIndex(db: Database): boolean {
  const fullTextTables = db
    .prepare<[], string>(
      `SELECT name FROM sqlite_schema WHERE sql LIKE 'CREATE VIRTUAL TABLE % USING fts5 (%'`,
    )
    .pluck()
    .all();
  for (const table of fullTextTables) db.exec(`INSERT INTO "${table}" ("${table}") VALUES ('optimize')`);
  db.exec('VACUUM');
  return db.pragma('wal_checkpoint(TRUNCATE)', { simple: true }) === 0;
}
