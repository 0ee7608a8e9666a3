import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Database } from 'better-sqlite3';

/**
 * Where to look for the history of an agent that has no central store: the current folder and those of its own
 * sessions. Every other agent's count too, but only if `marker`, in the home folder, shows that it has ever run.
 */
export function workspacesToSearch(
  db: Database,
  { agent, marker }: { agent: string; marker: string },
  { home, cwd }: { home: string; cwd?: string },
): string[] {
  const sql = 'SELECT DISTINCT workspace FROM sessions';
  const known = existsSync(join(home, marker))
    ? db.prepare<[], string>(sql).pluck().all()
    : db.prepare<[string], string>(`${sql} WHERE agent = ?`).pluck().all(agent);
  return cwd ? [cwd, ...known] : known;
}
