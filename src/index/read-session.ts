import type { Database } from 'better-sqlite3';
import { messageOf } from '../system/errors.ts';
import type { ReadRange, SessionPage, SessionRef } from '../protocol/history.ts';
import { sessionNotFound } from './session-ref.ts';
import type { Item } from '../protocol/transcript.ts';
import { ItemWindow } from './item-window.ts';
import { PassageStore } from './search/passage-store.ts';
import { type StoredSession, storedSessions, toIndexed } from './sessions.ts';
import { listSources, type Readers } from './sources/readers.ts';
import type { ReaderContext } from './sources/reader.ts';

interface ReadOptions extends ReaderContext {
  readers: Readers;
}

export function readSession(
  db: Database,
  ref: SessionRef,
  range: ReadRange,
  context: Omit<ReadOptions, 'warn'>,
): SessionPage {
  const session = storedSessions(db, ref).find(({ id }) => id === ref.id);
  if (!session) throw sessionNotFound(ref);
  const warnings: string[] = [];
  const window = new ItemWindow(range);
  const warn = (source: string, reason: string): void => void warnings.push(`${source}: ${reason}`);
  const from = streamSession(db, session, { ...context, warn }, (item) => window.add(item));
  return { session: toIndexed(session), ...from, warnings, ...window.finish() };
}

/** Gives every item, unmasked: from the transcript if it can still be read, and otherwise from the index. */
export function streamSession(
  db: Database,
  session: StoredSession,
  context: ReadOptions,
  add: (item: Item) => void,
): Pick<SessionPage, 'origin' | 'location'> {
  const reader = context.readers.get(session.agent);
  const workspaces = [session.workspace];
  const source =
    reader && listSources(session.agent, reader, { ...context, workspaces })?.get(session.source);
  let started = false;
  try {
    source?.read((item) => {
      started = true;
      add(item);
    });
  } catch (error) {
    if (started) throw error;
    context.warn(source?.location ?? session.agent, messageOf(error));
  }
  if (started) return { origin: 'source', location: source?.location };

  for (const item of new PassageStore(db).items(session.key)) add(item);
  return { origin: 'index' };
}
