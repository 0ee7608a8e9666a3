import { Worker } from 'node:worker_threads';
import { entryPath } from '../../config/program.ts';
import { messageOf, UserError } from '../../protocol/errors.ts';
import type { Tracker, TrackerSetup } from './tracker.ts';
import type { TrackerReply } from './worker.ts';

/** A `Tracker` on a thread that starts when first asked. Calls are answered in order. */
export class TrackerThread {
  readonly #setup: TrackerSetup;
  readonly #waiting: ((reply: TrackerReply) => void)[] = [];
  #worker: Worker | undefined;

  constructor(setup: Omit<TrackerSetup, 'stop'>) {
    this.#setup = { ...setup, stop: new Int32Array(new SharedArrayBuffer(4)) };
  }

  async call<Name extends keyof Tracker>(
    method: Name,
    ...args: Parameters<Tracker[Name]>
  ): Promise<ReturnType<Tracker[Name]>> {
    this.#worker ??= this.#start();
    this.#worker.postMessage({ method, args });
    const reply = await new Promise<TrackerReply>((resolve) => this.#waiting.push(resolve));
    if ('error' in reply) throw new UserError(reply.error);
    return reply.value as ReturnType<Tracker[Name]>;
  }

  async watchWorkspace(signal?: AbortSignal): Promise<void> {
    const stop = (): void => void Atomics.store(this.#setup.stop, 0, 1);
    Atomics.store(this.#setup.stop, 0, 0);
    signal?.addEventListener('abort', stop);
    await this.call('watchWorkspace').finally(() => signal?.removeEventListener('abort', stop));
  }

  async close(): Promise<void> {
    if (this.#worker) await this.call('close');
  }

  #start(): Worker {
    const worker = new Worker(entryPath('undo-worker'), { workerData: this.#setup });
    let error = 'the snapshot thread ended';
    worker.on('message', (reply: TrackerReply) => this.#waiting.shift()?.(reply));
    worker.on('error', (cause) => (error = messageOf(cause)));
    worker.on('exit', () => {
      this.#worker = undefined;
      for (const settle of this.#waiting.splice(0)) settle({ error });
    });
    return worker;
  }
}
