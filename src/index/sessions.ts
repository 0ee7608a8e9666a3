import type { Database } from 'better-sqlite3';
import type { IndexedSession, PartialRef } from '../protocol/history.ts';

export interface StoredSession extends IndexedSession {
  key: number;
  /** Its reader's name for it. */
  source: string;
}

/** The columns that make an `IndexedSession`. */
export const SESSION_COLUMNS = 'agent, id, workspace, title, updated_at AS updatedAt, resumable';

export type SessionRow = Omit<IndexedSession, 'resumable'> & { resumable: number };

export function fromRow<Row extends SessionRow>(row: Row): Omit<Row, 'resumable'> & { resumable: boolean } {
  return { ...row, resumable: row.resumable === 1 };
}

/** The sessions whose id starts with `ref.id`, latest first. */
export function storedSessions(db: Database, { agent, id }: PartialRef): StoredSession[] {
  return db
    .prepare<[object], SessionRow & Pick<StoredSession, 'key' | 'source'>>(
      `SELECT key, source, ${SESSION_COLUMNS} FROM sessions
       WHERE (@agent IS NULL OR agent = @agent) AND instr(id, @id) = 1 ORDER BY updated_at DESC`,
    )
    .all({ agent: agent ?? null, id })
    .map(fromRow);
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
