import { dirname } from 'node:path';
import { messageOf, UserError } from '../../system/errors.ts';
import type { Head } from './git.ts';
import type { Journal, TurnName, TurnStart } from './journal.ts';
import { type Objects, statOf } from './objects.ts';
import type { Pending, WatchedTurn } from './pending.ts';
import { removeDrafts } from './restore.ts';
import { changesBetween, type Snapshot, type Snapshots } from './snapshot.ts';
import { type BytePath, combine, isSame, type PathChange } from './version.ts';

const KILLED =
  'baton was stopped during this turn, so it cannot tell which of the last changes were its own.';
const MAX_SNAPSHOT_MS = 30_000;

interface WatcherParts {
  objects: Objects;
  journal: Journal;
  pending: Pending;
  snapshots: Snapshots;
  head(): Head | undefined;
  isInterrupted(): boolean;
}

/** Compares files before and after a turn's calls, and adds what changed to the journal. */
export class Watcher {
  readonly #parts: WatcherParts;
  #turn: TurnStart | undefined;
  #watch: WatchedTurn | undefined;
  #baseline: Snapshot | undefined;

  constructor(parts: WatcherParts) {
    this.#parts = parts;
  }

  get isWatching(): boolean {
    return this.#watch !== undefined;
  }

  /** Notes how the whole workspace stands, unless that has been done since the last `record`. */
  watchWorkspace(turn: TurnName): void {
    if (this.#baseline) return;
    const watch = this.#begin(turn);
    this.#baseline = this.#snapshot();
    this.#parts.pending.set('watch', watch);
    this.#parts.pending.setBaseline(this.#baseline);
  }

  /** Notes how these files stand, ignored or not and wherever they are, and the folders that they lack. */
  watchFiles(turn: TurnName, paths: BytePath[]): void {
    const watch = this.#begin(turn);
    for (let path of paths) {
      do {
        if (!watch.writing.some((each) => each.path === path))
          watch.writing.push({ path, before: this.#parts.objects.capture(path) });
        path = dirname(path);
      } while (!statOf(path));
    }
    this.#parts.pending.set('watch', watch);
  }

  /** Notes what baton's own tools left in these files, before anything else can change them. */
  noteWritten(files: BytePath[]): void {
    const watch = this.#watch;
    if (!watch) return;
    const isDone = ({ path }: PathChange): boolean => files.some((file) => `${file}/`.startsWith(`${path}/`));
    const done = watch.writing.filter(isDone).map((each) => ({ ...this.#untilNow(each), written: true }));
    watch.written = combine(watch.written, done);
    watch.writing = watch.writing.filter((each) => !isDone(each));
    this.#parts.pending.set('watch', watch);
  }

  /** Puts down to the turn whatever has changed in what was being watched, and stops watching. */
  record(): void {
    const [watch, baseline] = [this.#watch, this.#baseline];
    this.#watch = this.#baseline = undefined;
    const failure = watch && this.#commit(watch, baseline);
    if (failure) throw new UserError(failure);
  }

  /** Records the turn that an earlier process was watching when it was killed. */
  recover(): void {
    const watch = this.#parts.pending.get('watch');
    if (!watch) return;
    removeDrafts(watch.writing);
    this.#commit(watch, this.#parts.pending.getBaseline(), KILLED);
  }

  close(): void {
    this.#parts.snapshots.release();
  }

  #begin(turn: TurnName): WatchedTurn {
    if (this.#turn?.id !== turn.id) this.#turn = { ...turn, head: this.#parts.head() };
    return (this.#watch ??= { turn: this.#turn, written: [], writing: [] });
  }

  /** Returns the reason if the workspace could not be compared. What the tools wrote is recorded all the same. */
  #commit({ turn, written, writing }: WatchedTurn, baseline?: Snapshot, remark?: string): string | undefined {
    const own = combine(
      written,
      writing.map((each) => this.#untilNow(each)),
    );
    const changes = new Map(own.map((change) => [change.path, change]));
    let failure: string | undefined;
    try {
      if (baseline) {
        const later = this.#snapshot(baseline);
        // Where the snapshots disagree with a tool's own record, something else changed the file too, so they win.
        const seen = new Map(changesBetween(baseline, later).map((change) => [change.path, change]));
        for (const { path, before } of own) {
          const cameAndWent = !before && !statOf(path);
          if (cameAndWent || (later.found.has(path) && !seen.has(path))) changes.delete(path);
        }
        for (const [path, change] of seen) {
          const write = changes.get(path);
          if (!write || !isSame(write.before, change.before) || !isSame(write.after, change.after))
            changes.set(path, change);
        }
      }
    } catch (error) {
      failure = messageOf(error);
    }
    this.#parts.snapshots.release();
    const gap = failure ? `What this turn's commands changed was not recorded: ${failure}.` : remark;
    const isInDoubt = [...changes.values()].some((change) => !change.written);
    this.#parts.objects.batch(() => {
      this.#parts.journal.add('undo', {
        ...turn,
        changes: [...changes.values()],
        gap: failure || isInDoubt ? gap : undefined,
      });
      this.#parts.pending.clear('watch', 'baseline');
    });
    return failure;
  }

  #untilNow(change: PathChange): PathChange {
    return { ...change, after: this.#parts.objects.capture(change.path) };
  }

  #snapshot(earlier?: Snapshot): Snapshot {
    const deadline = Date.now() + MAX_SNAPSHOT_MS;
    return this.#parts.snapshots.take(() => {
      // Only a first look is given up: the second is what makes an interrupted turn undoable.
      if (!earlier && this.#parts.isInterrupted()) throw new UserError('it was interrupted');
      if (Date.now() > deadline) throw new UserError('a snapshot of this folder took over 30 seconds');
    }, earlier);
  }
}
