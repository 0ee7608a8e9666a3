import { parentPort, workerData } from 'node:worker_threads';
import type { Database } from 'better-sqlite3';
import { messageOf, UserError } from '../protocol/errors.ts';
import { explainStorageError } from '../store/database.ts';
import { refreshIndex } from './refresh.ts';
import { openIndex } from './schema.ts';
import { Searcher } from './search/searcher.ts';
import type { Methods, WorkerReply, WorkerRequest, WorkerSetup } from './worker-messages.ts';

/** Short, so that a refresh which is waiting for another baton's still notices `stop`. */
const BUSY_TIMEOUT_MS = 250;

const { paths, env, stop } = workerData as WorkerSetup;
let db: Database | undefined;

const signal = {
  throwIfAborted(): void {
    if (Atomics.load(stop, 0) === 1) throw new UserError('The session index was closed.');
  },
};

const methods: Methods = {
  refresh: () =>
    refreshIndex(index(), {
      paths,
      env,
      signal,
      onProgress: (progress) => reply({ type: 'progress', progress }),
    }),
  search: (query) => new Searcher(index()).search(query),
  lookUp: (ref) => new Searcher(index()).lookUp(ref),
  preview: (ref, text) => new Searcher(index()).preview(ref, text),
};

function index(): Database {
  if (!db) {
    db = openIndex(paths.indexDb);
    db.pragma(`busy_timeout = ${BUSY_TIMEOUT_MS}`);
  }
  return db;
}

function reply(message: WorkerReply): void {
  parentPort?.postMessage(message);
}

parentPort?.on('message', (request: WorkerRequest) => {
  if (request.method === 'close') {
    db?.close();
    parentPort?.close();
    return;
  }
  try {
    signal.throwIfAborted();
    reply({ type: 'result', value: Reflect.apply(methods[request.method], undefined, request.args) });
  } catch (error) {
    reply({ type: 'failure', message: messageOf(explainStorageError(error, paths.indexDb)) });
  }
});
