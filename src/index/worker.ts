import { workerData } from 'node:worker_threads';
import type { Database } from 'better-sqlite3';
import { answerCalls, reportProgress } from '../system/worker-calls.ts';
import { UserError } from '../system/errors.ts';
import { explainStorageError } from '../store/database.ts';
import { readSession } from './read-session.ts';
import { refreshIndex } from './refresh.ts';
import { openIndex } from './schema.ts';
import { Searcher } from './search/searcher.ts';
import { storedSessions, toIndexed } from './sessions.ts';
import { loadReaders } from './sources/readers.ts';
import type { IndexMethods, WorkerSetup } from './history.ts';

/** Short, so that a refresh which is waiting for another baton's still notices `stop`. */
const BUSY_TIMEOUT_MS = 250;
const PROGRESS_MS = 100;

const { paths, env, stop } = workerData as WorkerSetup;
let db: Database | undefined;
let keptSearcher: Searcher | undefined;

const signal = {
  throwIfAborted(): void {
    if (Atomics.load(stop, 0) === 1) throw new UserError('The session index was closed.');
  },
};

// Readers are looked for at each call, since an agent can be installed while baton runs.
const methods: IndexMethods = {
  async refresh() {
    const readers = await loadReaders({ paths, env });
    return refreshIndex(index(), {
      readers,
      paths,
      env,
      cwd: process.cwd(),
      signal,
      onProgress: reportProgress,
    });
  },
  async read(ref, range, cancel) {
    const readers = await loadReaders({ paths, env });
    const throwIfAborted = (): void => {
      signal.throwIfAborted();
      if (Atomics.load(cancel, 0) === 1) throw new UserError('Reading the session was stopped.');
    };
    let reportedAt = performance.now();
    return readSession(
      index(),
      ref,
      range,
      { readers, paths, env, signal: { throwIfAborted } },
      (progress) => {
        if (performance.now() - reportedAt < PROGRESS_MS) return;
        reportedAt = performance.now();
        reportProgress(progress);
      },
    );
  },
  search: (query) => searcher().search(query),
  lookUp: (ref) => storedSessions(index(), ref).map(toIndexed),
  agents: () => searcher().agents(),
  preview: (ref, text) => searcher().preview(ref, text),
};

function index(): Database {
  if (!db) {
    db = openIndex(paths.indexDb);
    db.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`);
  }
  return db;
}

/** One for the thread's life, since it keeps its statements and its list of sessions between keystrokes. */
function searcher(): Searcher {
  return (keptSearcher ??= new Searcher(index(), paths));
}

answerCalls({
  methods() {
    signal.throwIfAborted();
    return methods;
  },
  explain: (error) => explainStorageError(error, paths.indexDb),
  close: () => db?.close(),
});
