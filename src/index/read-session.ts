import type { Database } from 'better-sqlite3';
import { messageOf } from '../system/errors.ts';
import type { ReadProgress, ReadRange, SessionPage, SessionRef } from '../protocol/history.ts';
import { sessionNotFound } from './session-ref.ts';
import type { Item } from '../protocol/transcript.ts';
import { ItemWindow } from './item-window.ts';
import { PassageStore } from './search/passage-store.ts';
import { type StoredSession, storedSessions, toIndexed } from './sessions.ts';
import { listSources, type Readers } from './sources/readers.ts';
import type { ReaderContext, Source } from './sources/reader.ts';

interface ReadOptions extends ReaderContext {
  readers: Readers;
  signal?: Pick<AbortSignal, 'throwIfAborted'>;
}

export function readSession(
  db: Database,
  ref: SessionRef,
  range: ReadRange,
  context: Omit<ReadOptions, 'warn'>,
  onProgress?: (progress: ReadProgress) => void,
): SessionPage {
  const session = storedSessions(db, ref).find(({ id }) => id === ref.id);
  if (!session) throw sessionNotFound(ref);
  const warnings: string[] = [];
  const warn = (source: string, reason: string): void => void warnings.push(`${source}: ${reason}`);
  // Readers go through a file once to find its active branch, and again for the items.
  let stage: ReadProgress['stage'] = 'scanning';
  const onBytes = (done: number, total: number): void => {
    context.signal?.throwIfAborted();
    onProgress?.({ stage, done, total });
  };
  const options = { ...context, warn, onBytes };
  const end = readEnd(db, session, range, options);
  if (end?.lastRequest) return { session: toIndexed(session), warnings, ...end };

  warnings.length = 0;
  const window = new ItemWindow(range);
  const from = streamSession(db, session, options, (item) => {
    context.signal?.throwIfAborted();
    stage = 'reading';
    window.add(item);
  });
  return { session: toIndexed(session), ...from, warnings, ...window.finish() };
}

/** A range near the end of a large transcript, if it can be had without the rest. `lastRequest` may be missing. */
export function readEnd(
  db: Database,
  session: StoredSession,
  range: ReadRange,
  context: ReadOptions,
): Omit<SessionPage, 'session' | 'warnings'> | undefined {
  const window = new ItemWindow(range);
  const { start } = window;
  // Small files have no waypoints, which spares them a second listing of the sources.
  const cursor = db
    .prepare<[number], string>(`SELECT cursor FROM bookmarks WHERE key = ? AND instr(cursor, '"waypoints"')`)
    .pluck()
    .get(session.key);
  if (start === undefined || !cursor) return undefined;
  const source = sourceOf(session, context);
  try {
    const found = source?.readEnd?.(
      cursor,
      start,
      (count) => window.skip(count),
      (item) => window.add(item),
    );
    return found ? { origin: 'source', location: source?.location, ...window.finish() } : undefined;
  } catch {
    // Reading it whole meets the same fault, and reports it.
    return undefined;
  }
}

function sourceOf({ agent, source, workspace }: StoredSession, context: ReadOptions): Source | undefined {
  const reader = context.readers.get(agent);
  return reader && listSources(agent, reader, { ...context, workspaces: [workspace] })?.get(source);
}

/** Gives every item, unmasked: from the transcript if it can still be read, and otherwise from the index. */
export function streamSession(
  db: Database,
  session: StoredSession,
  context: ReadOptions,
  add: (item: Item) => void,
): Pick<SessionPage, 'origin' | 'location'> {
  const source = sourceOf(session, context);
  let started = false;
  try {
    source?.read((item) => {
      started = true;
      add(item);
    });
  } catch (error) {
    context.signal?.throwIfAborted();
    if (started) throw error;
    context.warn(source?.location ?? session.agent, messageOf(error));
  }
  if (started) return { origin: 'source', location: source?.location };

  for (const item of new PassageStore(db).items(session.key)) add(item);
  return { origin: 'index' };
}
