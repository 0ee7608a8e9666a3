import type { Database } from 'better-sqlite3';
import type { Paths } from '../config/paths.ts';
import { codeOf, messageOf } from '../system/errors.ts';
import type { IndexProgress, IndexReport } from '../protocol/history.ts';
import { FileStore } from './files/file-store.ts';
import { reviseGoneSessions } from './gone-sessions.ts';
import { ReadAhead } from './read-ahead.ts';
import { SessionWriter, type SourceToRead } from './session-writer.ts';
import { listSources, type Readers } from './sources/readers.ts';
import type { Reader, ReaderContext } from './sources/reader.ts';
import { workspacesToSearch } from './workspaces.ts';

/** How long one transaction reads before it indexes and commits, so that searches see its work and other batons get a turn. */
const BATCH_MS = 150;
/** Fewer sessions are read sooner than a second thread starts. */
const READ_AHEAD_FROM = 200;
/** Raise it when more is kept of every agent's sessions. For one agent's, raise its reader's `revision`. */
const INDEX_REVISION = 3;

export interface RefreshOptions {
  readers: Readers;
  paths: Paths;
  env: NodeJS.ProcessEnv;
  /** Searched for the histories that have no central store. */
  cwd?: string;
  onProgress?(progress: IndexProgress): void;
  /** What was committed before an abort is kept. */
  signal?: Pick<AbortSignal, 'throwIfAborted'>;
}

/** Brings the index up to date with every agent's store. It blocks its thread until it is done. */
export function refreshIndex(db: Database, options: RefreshOptions): IndexReport {
  const { readers, paths, cwd } = options;
  const report = refreshStores(db, {
    ...options,
    readers: new Map([...readers].filter(([, { homeMarker }]) => !homeMarker)),
  });
  // An agent that keeps its history in each workspace comes last, when the others have named theirs.
  for (const [agent, reader] of readers) {
    if (!reader.homeMarker) continue;
    const workspaces = workspacesToSearch(
      db,
      { agent, marker: reader.homeMarker },
      { home: paths.home, cwd },
    );
    const more = refreshStores(
      db,
      { ...options, readers: new Map([[agent, reader]]), onProgress: undefined },
      workspaces,
    );
    report.updated += more.updated;
    report.problems.push(...more.problems);
  }
  const sessions = db.prepare<[], number>('SELECT count(*) FROM sessions WHERE listed').pluck().get() ?? 0;
  return { sessions, ...report };
}

function refreshStores(
  db: Database,
  options: RefreshOptions,
  workspaces?: string[],
): Omit<IndexReport, 'sessions'> {
  const { readers, paths, env, onProgress, signal = new AbortController().signal } = options;
  const problems: IndexReport['problems'] = [];
  const context: ReaderContext = {
    paths,
    env,
    workspaces,
    ownTurnsOnly: true,
    warn: (source, reason) => problems.push({ source, reason }),
  };
  const writer = new SessionWriter(db, paths, signal);

  /** Another baton may hold the write lock for as long as its own refresh takes. */
  function commit(change: () => void): void {
    for (;;) {
      signal.throwIfAborted();
      try {
        return db.transaction(change).immediate();
      } catch (error) {
        if (!codeOf(error)?.startsWith('SQLITE_BUSY')) throw error;
      }
    }
  }

  // Newest first, since those are the sessions that someone is waiting to find.
  const jobs = [...readers]
    .flatMap(([agent, reader]) => reconcile(db, agent, reader, context, commit))
    .toSorted((a, b) => b.source.modifiedAt - a.source.modifiedAt);

  const ahead = jobs.length >= READ_AHEAD_FROM ? new ReadAhead(jobs, context) : undefined;
  let done = 0;
  const writeWhole = db.transaction((job: SourceToRead) => writer.write(job, ahead?.take(done)));
  let updated = 0;
  onProgress?.({ done, total: jobs.length });
  try {
    while (done < jobs.length) {
      commit(() => {
        const deadline = performance.now() + BATCH_MS;
        for (let job = jobs[done]; job && performance.now() < deadline; job = jobs[++done]) {
          try {
            if (writeWhole(job)) updated++;
          } catch (error) {
            signal.throwIfAborted();
            // A failure of the index itself must not be reported as a bad source.
            if (!db.inTransaction || codeOf(error) === 'SQLITE_FULL') throw error;
            context.warn(job.source.location, messageOf(error));
          }
        }
        writer.flush();
      });
      onProgress?.({ done, total: jobs.length });
    }
  } finally {
    ahead?.close();
  }

  reviseGoneSessions(db, INDEX_REVISION, commit);
  const files = new FileStore(db, paths);
  while (files.hasMissing) commit(() => files.recoverSome());
  return { updated, problems };
}

/** Records which of an agent's sessions have gone or come back, and returns those that need reading. */
function reconcile(
  db: Database,
  agent: string,
  reader: Reader,
  context: ReaderContext,
  commit: (change: () => void) => void,
): SourceToRead[] {
  // A JSON array for each column crosses into JavaScript much faster than rows would.
  const columns = db
    .prepare<[string], string[]>(
      `SELECT json_group_array(source), json_group_array(stamp), json_group_array(resumable)
       FROM sessions WHERE agent = ?`,
    )
    .raw()
    .get(agent);
  const [names, stamps, resumable] = JSON.parse(`[${columns?.join()}]`) as [string[], string[], number[]];
  const sources = listSources(agent, reader, context);
  if (!sources) return [];

  const revision = `r${INDEX_REVISION}.${reader.revision ?? 0} `;
  const flipped: [resumable: number, name: string][] = [];
  names.forEach((name, row) => {
    const source = sources.get(name);
    if (Boolean(source) !== Boolean(resumable[row])) flipped.push([source ? 1 : 0, name]);
    if (source && revision + source.stamp === stamps[row]) sources.delete(name);
  });
  if (flipped.length > 0) {
    const mark = db.prepare('UPDATE sessions SET resumable = ? WHERE source = ? AND agent = ?');
    commit(() => flipped.forEach((change) => mark.run(...change, agent)));
  }

  const forgotten = db.prepare<[string], string>('SELECT source FROM forgotten WHERE agent = ?').pluck();
  for (const name of forgotten.all(agent)) sources.delete(name);
  return [...sources.values()].map((source) => ({ agent, source, revision }));
}
