import type { Paths } from '../config/paths.ts';
import type {
  History,
  IndexProgress,
  HistoryQuery,
  IndexedSession,
  IndexReport,
  PartialRef,
  ReadRange,
  SessionHit,
  SessionPage,
  SessionRef,
} from '../protocol/history.ts';
import { WorkerCalls } from '../system/worker-calls.ts';
import { UserError } from '../system/errors.ts';
import type { Item } from '../protocol/transcript.ts';

export interface WorkerSetup {
  paths: Paths;
  env: NodeJS.ProcessEnv;
  /** Shared memory, set to 1 to stop: a thread that is busy indexing reads no messages. */
  stop: Int32Array;
}

/** What a worker can be asked. */
export interface IndexMethods {
  refresh(): Promise<IndexReport>;
  search(query: HistoryQuery): SessionHit[];
  agents(): string[];
  lookUp(ref: PartialRef): IndexedSession[];
  read(ref: SessionRef, range: ReadRange): Promise<SessionPage>;
  preview(ref: SessionRef, text: string): Item[];
}

/** One thread on the index. */
class WorkerClient {
  readonly #stop = new Int32Array(new SharedArrayBuffer(4));
  readonly #calls: WorkerCalls<IndexMethods, IndexProgress>;

  constructor(paths: Paths, env: NodeJS.ProcessEnv, onProgress?: (progress: IndexProgress) => void) {
    const workerData: WorkerSetup = { paths, env: { ...env }, stop: this.#stop };
    this.#calls = new WorkerCalls({ entry: 'worker', name: 'The session index', workerData, onProgress });
  }

  readonly call: WorkerCalls<IndexMethods>['call'] = (method, ...args) =>
    this.#stop[0] === 1
      ? Promise.reject(new UserError('The session index was closed.'))
      : this.#calls.call(method, ...args);

  close(): Promise<void> {
    Atomics.store(this.#stop, 0, 1);
    return this.#calls.release();
  }
}

/** The index, kept off the caller's thread. Searching has a thread of its own, so it answers during a refresh or a long read. */
export function openHistory(paths: Paths, env: NodeJS.ProcessEnv): History {
  const watchers = new Set<(progress: IndexProgress) => void>();
  const reading = new WorkerClient(paths, env);
  const paging = new WorkerClient(paths, env);
  const writing = new WorkerClient(paths, env, (progress) =>
    watchers.forEach((watcher) => watcher(progress)),
  );

  return {
    // One that is asked for during another runs after it, since the first may have missed the latest turns.
    async refresh(onProgress) {
      const watcher = (progress: IndexProgress): void => onProgress?.(progress);
      watchers.add(watcher);
      try {
        return await writing.call('refresh');
      } finally {
        watchers.delete(watcher);
      }
    },
    search: (query) => reading.call('search', query),
    agents: () => reading.call('agents'),
    lookUp: (ref) => reading.call('lookUp', ref),
    read: (ref, range) => paging.call('read', ref, range),
    preview: (ref, text) => reading.call('preview', ref, text),
    async close() {
      await Promise.all([reading.close(), paging.close(), writing.close()]);
    },
  };
}
