import type { SqliteConnection } from './connection.ts';

/** Makes a session the latest in its workspace, even if the clock has been set back. */
export function touchSession(connection: SqliteConnection, id: string, at: number): void {
  const sql = `
    UPDATE sessions SET updated_at = max(?, updated_at, coalesce((
      SELECT updated_at + 1 FROM sessions AS other WHERE workspace = sessions.workspace AND id != sessions.id
      ORDER BY updated_at DESC LIMIT 1), 0))
    WHERE id = ?`;
  connection.run(sql, at, id);
}

/** The time now, or just after the latest session's if the clock is behind that. */
export function timeAfterAllSessions(connection: SqliteConnection): number {
  const latest = connection.get<{ at: number | null }>('SELECT max(updated_at) AS at FROM sessions');
  return Math.max(Date.now(), (latest?.at ?? 0) + 1);
}
