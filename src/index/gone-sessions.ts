import type { Database } from 'better-sqlite3';
import { attributing } from './attribution.ts';
import { PassageStore } from './search/passage-store.ts';
import { noteForTitle, sessionTitle, type TitleSources } from './session-title.ts';
import { toStored } from './stored-item.ts';

const BATCH = 100;

/**
 * A session whose transcript is gone cannot be read again, so what earlier code stored of it is attributed and titled
 * afresh. Its stamp then matches no source's, and a transcript that comes back is read whole.
 */
export function reviseGoneSessions(
  db: Database,
  revision: number,
  commit: (change: () => void) => void,
): void {
  const prefix = `r${revision}.`;
  const outdated = db
    .prepare<[string], number>('SELECT key FROM sessions WHERE NOT resumable AND instr(stamp, ?) != 1')
    .pluck()
    .all(prefix);
  if (outdated.length === 0) return;
  const passages = new PassageStore(db);
  // Another baton may have forgotten one meanwhile.
  const titleOf = db
    .prepare<[number], string>('SELECT title FROM sessions WHERE key = ? AND NOT resumable')
    .pluck();
  const describe = db.prepare('UPDATE sessions SET stamp = ?, title = ? WHERE key = ?');

  function revise(key: number): void {
    const before = titleOf.get(key);
    if (before === undefined) return;
    const items = [...passages.items(key)];
    const sources: TitleSources = { firstPrompt: null };
    const sink = passages.replace(key);
    const add = attributing((item) => {
      noteForTitle(item, sources);
      const stored = toStored(item);
      // The names in an edit's text cannot be worked out again from what was stored.
      if (stored) sink.add(item.type === 'assistant' ? item : stored);
    });
    for (const item of items) add(item);
    sink.end();
    const title = sessionTitle(before, sources);
    if (title !== before) passages.titleChanged(key);
    describe.run(`${prefix}gone`, title, key);
  }

  for (let at = 0; at < outdated.length; at += BATCH) {
    commit(() => {
      for (const key of outdated.slice(at, at + BATCH)) revise(key);
      passages.flush();
    });
  }
}
