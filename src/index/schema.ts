import type { Database } from 'better-sqlite3';
import { openDatabase } from '../store/database.ts';

const MIGRATIONS = [
  `
  CREATE TABLE sessions (
    key INTEGER PRIMARY KEY,
    agent TEXT NOT NULL,
    source TEXT NOT NULL,
    stamp TEXT NOT NULL DEFAULT '',
    id TEXT NOT NULL DEFAULT '',
    workspace TEXT NOT NULL DEFAULT '',
    title TEXT NOT NULL DEFAULT '',
    updated_at INTEGER NOT NULL DEFAULT 0,
    listed INTEGER NOT NULL DEFAULT 0,
    resumable INTEGER NOT NULL DEFAULT 1,
    UNIQUE (agent, source)
  ) STRICT;
  CREATE INDEX sessions_by_id ON sessions (agent, id);
  CREATE INDEX sessions_by_time ON sessions (updated_at, listed, agent, workspace);

  -- Apart from sessions, whose rows every search and refresh scans.
  CREATE TABLE bookmarks (
    key INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE,
    cursor TEXT,
    first_prompt TEXT
  ) STRICT;

  CREATE TABLE forgotten (agent TEXT NOT NULL, source TEXT NOT NULL, PRIMARY KEY (agent, source)) STRICT;

  -- A run of consecutive items, as JSON. Ranking a few passages for each session is many times
  -- faster than ranking every message, and a session that grows rewrites only its last one.
  CREATE TABLE passages (id INTEGER PRIMARY KEY, items TEXT NOT NULL) STRICT;

  -- Shares its row ids with passages. It keeps no text, so what it is given can differ from what is shown.
  CREATE VIRTUAL TABLE words USING fts5 (
    text, content = '', contentless_delete = 1, tokenize = 'unicode61 remove_diacritics 2'
  );

  -- The same rows' word starts and repeated words (see cues.ts). A short prefix takes long to look up in words,
  -- and FTS5's own prefix indexes, which keep every position, would multiply its size.
  CREATE VIRTUAL TABLE cues USING fts5 (
    text, content = '', contentless_delete = 1, detail = none, tokenize = 'unicode61 remove_diacritics 2'
  );

  -- Room for a whole batch, which then makes one segment.
  INSERT INTO words (words, rank) VALUES ('hashsize', 16777216);
  `,
  `
  -- What each session's transcript says was used. A fork repeats its parent's rows, under the same ids.
  CREATE TABLE requests (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id INTEGER NOT NULL,
    at INTEGER NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    calls INTEGER NOT NULL,
    input INTEGER NOT NULL,
    cached INTEGER NOT NULL,
    cache_write INTEGER NOT NULL,
    long_cache_write INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cost REAL,
    pricing TEXT NOT NULL, -- 'agent', 'estimate' or 'unknown'; 'catalogue' is yet to be priced
    PRIMARY KEY (session, id)
  ) STRICT, WITHOUT ROWID;

  -- Finds a request's copies. It is filled in bulk, when totals are made: as an index it would make writes four times slower.
  CREATE TABLE request_ids (id INTEGER NOT NULL, session INTEGER NOT NULL, PRIMARY KEY (id, session)) STRICT, WITHOUT ROWID;

  -- The requests, counted once each, priced, and summed by the quarter of an hour, so that any time zone's days fit.
  CREATE TABLE usage_totals (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    at INTEGER NOT NULL,
    agent TEXT NOT NULL,
    model TEXT NOT NULL,
    workspace TEXT NOT NULL,
    input INTEGER NOT NULL,
    cached INTEGER NOT NULL,
    output INTEGER NOT NULL,
    cost REAL,
    estimated INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX usage_totals_by_session ON usage_totals (session);
  -- Each report reads one of these from end to end, with nothing to sort.
  CREATE INDEX usage_by_time ON usage_totals (at, input, cached, output, cost, estimated);
  CREATE INDEX usage_by_agent ON usage_totals (agent, at, input, cached, output, cost, estimated);
  CREATE INDEX usage_by_model ON usage_totals (model, at, input, cached, output, cost, estimated);
  CREATE INDEX usage_by_workspace ON usage_totals (workspace, at, input, cached, output, cost, estimated);

  -- The sessions whose totals lag behind their requests.
  CREATE TABLE stale_totals (session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE) STRICT;

  -- One row: the version of the price list that the totals were made with.
  CREATE TABLE price_list (version TEXT NOT NULL) STRICT;
  INSERT INTO price_list VALUES ('');
  `,
  `
  -- For each file that a session used, its last change, or else its last read. The name is the path's last part.
  CREATE TABLE file_uses (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    path TEXT NOT NULL,
    name TEXT NOT NULL,
    changed INTEGER NOT NULL,
    at INTEGER NOT NULL,
    UNIQUE (path, session)
  ) STRICT;
  CREATE INDEX file_uses_by_session ON file_uses (session);
  CREATE INDEX file_uses_by_name ON file_uses (name);

  -- The sessions that were indexed before files were.
  CREATE TABLE missing_file_uses (session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE) STRICT;
  INSERT INTO missing_file_uses SELECT key FROM sessions;
  `,
];

/**
 * A passage's id is its session's key times this, plus its number, so that ranking needs no join. It allows about
 * 400 MB of conversation in a session, and keeps ids within the small integers that JavaScript handles fastest.
 */
export const PASSAGES_PER_SESSION = 2 ** 14;

/** Number 0 is the title, which is in `words` alone. */
export function passageId(session: number, number: number): number {
  return session * PASSAGES_PER_SESSION + number;
}

export function lastPassageId(session: number): number {
  return passageId(session + 1, 0) - 1;
}

export function sessionOf(passage: number): number {
  return Math.floor(passage / PASSAGES_PER_SESSION);
}

export function openIndex(file: string): Database {
  return openDatabase(file, MIGRATIONS);
}
