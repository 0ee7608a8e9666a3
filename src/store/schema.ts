/** One entry per format version of `baton.db`. A released entry never changes. */
export const MIGRATIONS: readonly string[] = [
  `
  CREATE TABLE sessions (
    id         TEXT PRIMARY KEY,
    parent_id  TEXT,             -- set for a sub-agent; the parent may be on another machine
    agent      TEXT NOT NULL,
    workspace  TEXT NOT NULL,
    title      TEXT NOT NULL,    -- empty until something is said
    created_at INTEGER NOT NULL,
    updated_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX sessions_by_recency ON sessions (workspace, updated_at);

  CREATE TABLE items (
    seq        INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id         TEXT NOT NULL,
    type       TEXT NOT NULL,
    body       TEXT NOT NULL,    -- an Item, as JSON
    UNIQUE (session_id, id)
  ) STRICT;
  CREATE INDEX items_in_order ON items (session_id, seq, type);

  CREATE TABLE inbox (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id         TEXT NOT NULL,
    position   INTEGER NOT NULL,
    state      TEXT NOT NULL CHECK (state IN ('waiting', 'held', 'unconfirmed', 'delivered', 'dropped')),
    body       TEXT,             -- a Message, as JSON; once it is settled only the id is kept, to spot resends
    PRIMARY KEY (session_id, id)
  ) STRICT;
  CREATE INDEX inbox_pending ON inbox (session_id, position) WHERE body IS NOT NULL;

  CREATE TABLE mail (
    seq        INTEGER PRIMARY KEY,
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE, -- the team's lead
    id         TEXT NOT NULL UNIQUE,
    at         INTEGER NOT NULL,
    sender     TEXT NOT NULL,
    recipient  TEXT NOT NULL,
    text       TEXT NOT NULL,    -- one line, for the log
    body       TEXT,             -- kept while it is queued
    assigns    INTEGER NOT NULL,
    state      TEXT NOT NULL CHECK (state IN ('queued', 'delivered', 'failed')),
    reason     TEXT
  ) STRICT;
  CREATE INDEX mail_in_order ON mail (session_id, seq);

  CREATE TABLE slots (
    session_id TEXT NOT NULL REFERENCES sessions ON DELETE CASCADE,
    key        TEXT NOT NULL,
    value      TEXT NOT NULL,    -- JSON, owned by one feature
    PRIMARY KEY (session_id, key)
  ) STRICT;
  `,
];
