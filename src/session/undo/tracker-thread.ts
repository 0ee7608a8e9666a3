import { WorkerCalls } from '../../system/worker-calls.ts';
import type { Tracker, TrackerSetup } from './tracker.ts';

const IDLE_MS = 60_000;

/** A `Tracker` on a thread, which gives its memory back when idle unless files are being watched. */
export class TrackerThread extends WorkerCalls<Omit<Tracker, 'close'>> {
  readonly #stop: Int32Array;

  constructor(setup: Omit<TrackerSetup, 'stop'>, isWatching: () => boolean) {
    const stop = new Int32Array(new SharedArrayBuffer(4));
    super({
      entry: 'undo-worker',
      name: 'the snapshot thread',
      workerData: { ...setup, stop },
      idle: { ms: IDLE_MS, isNeeded: isWatching },
    });
    this.#stop = stop;
  }

  async watchWorkspace(signal?: AbortSignal): Promise<void> {
    Atomics.store(this.#stop, 0, 0);
    const stop = (): void => this.abandonBaseline();
    signal?.addEventListener('abort', stop);
    await this.call('watchWorkspace').finally(() => signal?.removeEventListener('abort', stop));
  }

  /** Makes a `watchWorkspace` that is under way fail. */
  abandonBaseline(): void {
    Atomics.store(this.#stop, 0, 1);
  }
}
