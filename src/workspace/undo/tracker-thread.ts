import { writeAtomically } from '../../system/atomic-write.ts';
import { WorkerCalls } from '../../system/worker-calls.ts';
import type { Direction, TurnSpan, TurnName } from './journal.ts';
import { type RestoreFailure, failureOf } from './restore.ts';
import type { Remark, Reverted, Rewrite, Tracker, TrackerSetup } from './tracker.ts';
import { type BytePath, onDisk } from './version.ts';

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

  async watchWorkspace(turn: TurnName, signal?: AbortSignal): Promise<void> {
    Atomics.store(this.#stop, 0, 0);
    const stop = (): void => this.abandonBaseline();
    signal?.addEventListener('abort', stop);
    await this.call('watchWorkspace', turn).finally(() => signal?.removeEventListener('abort', stop));
  }

  async revert(direction: Direction, overwrite: string[] | 'later'): Promise<Reverted> {
    return this.#finish(await this.call('beginRevert', direction, overwrite));
  }

  /** Goes a turn at a time, so that each can be redone by itself. */
  async undoSpan(span: TurnSpan, overwrite: string[]): Promise<Reverted> {
    const { turns, paths, left } = await this.call('decide', span, overwrite);
    const [done, failed] = [new Map<string, Remark>(), new Map<string, Remark>()];
    for (const id of turns) {
      const reverted = await this.#finish(await this.call('beginUndoOf', id, paths));
      for (const file of reverted.done) done.set(file.name, file);
      for (const file of reverted.left) failed.set(file.name, file);
    }
    return {
      done: [...done.values()].filter(({ name }) => !failed.has(name)),
      left: [...failed.values(), ...left],
    };
  }

  /** The thread answers each call at once, so the writes that have to be awaited are made from here. */
  async #finish(rewrites: Rewrite[]): Promise<Reverted> {
    const failures = new Map<BytePath, RestoreFailure>();
    for (const { path, version } of rewrites) {
      try {
        await writeAtomically(onDisk(path).toString(), await this.call('read', version), {
          mode: version.mode,
        });
      } catch (error) {
        failures.set(path, failureOf(error));
      }
    }
    return this.call('finishRevert', failures);
  }

  /** Makes a `watchWorkspace` that is under way fail. */
  abandonBaseline(): void {
    Atomics.store(this.#stop, 0, 1);
  }
}
