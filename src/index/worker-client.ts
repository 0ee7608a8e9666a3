import type { Paths } from '../config/paths.ts';
import { WorkerCalls } from '../system/worker-calls.ts';
import { UserError } from '../system/errors.ts';
import type { IndexProgress } from '../protocol/history.ts';
import type { Methods, WorkerSetup } from './worker-messages.ts';

/** One thread on the index. */
export class WorkerClient {
  readonly #stop = new Int32Array(new SharedArrayBuffer(4));
  readonly #calls: WorkerCalls<Methods, IndexProgress>;

  constructor(paths: Paths, env: NodeJS.ProcessEnv, onProgress?: (progress: IndexProgress) => void) {
    const workerData: WorkerSetup = { paths, env: { ...env }, stop: this.#stop };
    this.#calls = new WorkerCalls({ entry: 'worker', name: 'The session index', workerData, onProgress });
  }

  readonly call: WorkerCalls<Methods>['call'] = (method, ...args) =>
    this.#stop[0] === 1
      ? Promise.reject(new UserError('The session index was closed.'))
      : this.#calls.call(method, ...args);

  close(): Promise<void> {
    Atomics.store(this.#stop, 0, 1);
    return this.#calls.release();
  }
}
