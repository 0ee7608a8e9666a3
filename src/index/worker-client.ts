import { Worker } from 'node:worker_threads';
import type { Paths } from '../config/paths.ts';
import { entryPath } from '../config/program.ts';
import { messageOf, UserError } from '../protocol/errors.ts';
import type { IndexProgress } from '../protocol/history.ts';
import type { Methods, WorkerReply, WorkerRequest, WorkerSetup } from './worker-messages.ts';

/** One thread on the index. It starts when first asked, starts again after a crash, and holds the process open only while busy. */
export class WorkerClient {
  readonly #setup: WorkerSetup;
  readonly #onProgress: ((progress: IndexProgress) => void) | undefined;
  readonly #waiting: { resolve(value: unknown): void; reject(error: Error): void }[] = [];
  #worker: Worker | undefined;
  #exited: Promise<void> = Promise.resolve();

  constructor(paths: Paths, env: NodeJS.ProcessEnv, onProgress?: (progress: IndexProgress) => void) {
    this.#setup = { paths, env: { ...env }, stop: new Int32Array(new SharedArrayBuffer(4)) };
    this.#onProgress = onProgress;
  }

  call<Name extends keyof Methods>(
    method: Name,
    ...args: Parameters<Methods[Name]>
  ): Promise<ReturnType<Methods[Name]>> {
    return new Promise((resolve, reject) => {
      if (this.#setup.stop[0] === 1) throw new UserError('The session index was closed.');
      this.#worker ??= this.#start();
      this.#send({ method, args });
      this.#waiting.push({ resolve, reject });
    });
  }

  /** Asks rather than terminates, so that the thread is never cut off inside SQLite. */
  async close(): Promise<void> {
    Atomics.store(this.#setup.stop, 0, 1);
    this.#send({ method: 'close' });
    await this.#exited;
  }

  #send(request: WorkerRequest): void {
    this.#worker?.ref();
    this.#worker?.postMessage(request);
  }

  #start(): Worker {
    const worker = new Worker(entryPath('worker'), { workerData: this.#setup });
    let cause = 'its thread ended';
    worker.on('message', (reply: WorkerReply) => this.#receive(reply));
    worker.on('error', (error) => (cause = messageOf(error)));
    this.#exited = new Promise((resolve) => {
      worker.once('exit', () => {
        this.#worker = undefined;
        for (const call of this.#waiting.splice(0))
          call.reject(new UserError(`The session index stopped: ${cause}`));
        resolve();
      });
    });
    return worker;
  }

  #receive(reply: WorkerReply): void {
    if (reply.type === 'progress') return this.#onProgress?.(reply.progress);
    const call = this.#waiting.shift();
    if (this.#waiting.length === 0 && this.#setup.stop[0] === 0) this.#worker?.unref();
    if (reply.type === 'result') call?.resolve(reply.value);
    else call?.reject(new UserError(reply.message));
  }
}
