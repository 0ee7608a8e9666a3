import Sqlite from 'better-sqlite3';
import type { Item } from '../../src/protocol/transcript.ts';

export interface Audit {
  lost: number;
  doubled: number;
  'returned yet kept': number;
  unanswered: number;
}

/** Reads the database with plain SQL, so that a fault in baton's store cannot hide itself. */
export function audit(
  file: string,
  sessionId: string,
  accepted: readonly string[],
  returned: readonly string[] = [],
): Audit {
  const database = new Sqlite(file, { fileMustExist: true });
  const bodies = database.prepare('SELECT body FROM items WHERE session_id = ?').pluck().all(sessionId);
  database.close();

  const items = bodies.map((body) => JSON.parse(String(body)) as Item);
  const said = items.flatMap((item) => (item.type === 'user' ? item.text : []));
  const calls = items.flatMap((item) => (item.type === 'assistant' ? item.calls : []));
  const results = items.flatMap((item) => (item.type === 'tool' ? item.callId : []));
  return {
    lost: accepted.filter((text) => !said.includes(text)).length,
    // The user would send it again.
    'returned yet kept': returned.filter((text) => said.includes(text)).length,
    doubled: said.length - new Set(said).size + results.length - new Set(results).size,
    unanswered: calls.filter(({ id }) => !results.includes(id)).length,
  };
}
