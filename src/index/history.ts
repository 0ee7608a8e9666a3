import type { Paths } from '../config/paths.ts';
import type {
  History,
  IndexProgress,
  HistoryQuery,
  IndexedSession,
  IndexReport,
  PartialRef,
  ReadProgress,
  ReadRange,
  ReadWatch,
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
  /** Setting `cancel`, which is shared memory, to 1 stops it. */
  read(ref: SessionRef, range: ReadRange, cancel: Int32Array): Promise<SessionPage>;
  preview(ref: SessionRef, text: string): Item[];
}

/** One thread on the index. */
class WorkerClient<Progress = never> {
  readonly #stop = new Int32Array(new SharedArrayBuffer(4));
  readonly #calls: WorkerCalls<IndexMethods, Progress>;

  constructor(paths: Paths, env: NodeJS.ProcessEnv, onProgress?: (progress: Progress) => void) {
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
  // Reads are answered in order, so progress is the first one's.
  const reads: ReadWatch[] = [];
  const paging = new WorkerClient<ReadProgress>(paths, env, (progress) => reads[0]?.onProgress?.(progress));
  const writing = new WorkerClient<IndexProgress>(paths, env, (progress) =>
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
    async read(ref, range, watch = {}) {
      watch.signal?.throwIfAborted();
      const cancel = new Int32Array(new SharedArrayBuffer(4));
      const stop = (): void => void Atomics.store(cancel, 0, 1);
      watch.signal?.addEventListener('abort', stop);
      reads.push(watch);
      try {
        const page = await paging.call('read', ref, range, cancel);
        watch.signal?.throwIfAborted();
        return page;
      } finally {
        reads.splice(reads.indexOf(watch), 1);
        watch.signal?.removeEventListener('abort', stop);
      }
    },
    preview: (ref, text) => reading.call('preview', ref, text),
    async close() {
      await Promise.all([reading.close(), paging.close(), writing.close()]);
    },
  };
}
