import type { Paths } from '../config/paths.ts';
import type { History, IndexProgress } from '../protocol/history.ts';
import { WorkerClient } from './worker-client.ts';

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
    lookUp: (ref) => reading.call('lookUp', ref),
    read: (ref, range) => paging.call('read', ref, range),
    preview: (ref, text) => reading.call('preview', ref, text),
    async close() {
      await Promise.all([reading.close(), paging.close(), writing.close()]);
    },
  };
}
