import type { Database } from 'better-sqlite3';
import type { IndexedSession, PartialRef } from '../protocol/history.ts';

export interface StoredSession extends IndexedSession {
  key: number;
  /** Its reader's name for it. */
  source: string;
}

type Row = Omit<StoredSession, 'resumable'> & { resumable: number };

/** The sessions whose id starts with `ref.id`, latest first. */
export function storedSessions(db: Database, { agent, id }: PartialRef): StoredSession[] {
  return db
    .prepare<[object], Row>(
      `SELECT key, source, agent, id, workspace, title, updated_at AS updatedAt, resumable FROM sessions
       WHERE (@agent IS NULL OR agent = @agent) AND instr(id, @id) = 1 ORDER BY updated_at DESC`,
    )
    .all({ agent: agent ?? null, id })
    .map((row) => ({ ...row, resumable: row.resumable === 1 }));
}

export function toIndexed({
  agent,
  id,
  workspace,
  title,
  updatedAt,
  resumable,
}: StoredSession): IndexedSession {
  return { agent, id, workspace, title, updatedAt, resumable };
}
