import { readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Database } from 'better-sqlite3';
import { codeOf, messageOf, UserError } from '../../system/errors.ts';
import { isFolderGone } from '../../system/folder.ts';
import { moveTurns, openSnapshots } from './database.ts';
import { type Head, headOf } from './git.ts';
import {
  type Direction,
  Journal,
  type Span,
  type TurnName,
  type TurnStart,
  type UndoTurn,
} from './journal.ts';
import { Objects, statOf } from './objects.ts';
import { Pending, type WatchedTurn } from './pending.ts';
import { copyOf, type RestoreFailure, removeDrafts } from './restore.ts';
import { type Revert, Reverter } from './reverter.ts';
import { sessionDiff, wholeDiff } from './session-diff.ts';
import { changesBetween, type Snapshot, Snapshots } from './snapshot.ts';
import {
  type BytePath,
  type PathChange,
  combine,
  isFolder,
  isSame,
  onDisk,
  toBytePath,
  type Version,
} from './version.ts';

const KILLED =
  'baton was stopped during this turn, so it cannot tell which of the last changes were its own.';
const MAX_SNAPSHOT_MS = 30_000;

export interface TrackerSetup {
  session: string;
  workspace: string;
  /** Where the session has recorded turns before, which differs once its folder has been renamed. */
  formerWorkspaces?: string[];
  home: string;
  dataDir: string;
  env: NodeJS.ProcessEnv;
  /** Set to 1 to give up the snapshot that is being taken. */
  stop: Int32Array;
}

/** A file, and what there is to say about it. */
export interface Remark {
  name: string;
  remark: string;
}

export interface Plan {
  label: string;
  /** The files that the user should be asked about. */
  conflicts: Remark[];
  /** How many files need no question. */
  certain: number;
  /** Why the turn's record is not whole. */
  gap?: string;
  /** Where HEAD was when the turn began and where it is now, if they differ. */
  moved?: { from: Head; to: Head };
}

export interface Rewrite {
  path: BytePath;
  version: Version;
}

export interface Reverted {
  done: Remark[];
  left: Remark[];
}

/** Records and reverts a session's file changes. Everything here blocks, so it has a thread to itself. */
export class Tracker {
  readonly #setup: TrackerSetup;
  readonly #root: BytePath;
  readonly #database: Database;
  readonly #objects: Objects;
  readonly #journal: Journal;
  readonly #pending: Pending;
  readonly #snapshots: Snapshots;
  readonly #reverter: Reverter;
  #turn: TurnStart | undefined;
  #watch: WatchedTurn | undefined;
  #baseline: Snapshot | undefined;
  #revert: Revert | undefined;

  constructor(setup: TrackerSetup) {
    this.#setup = setup;
    this.#root = realPath(setup.workspace);
    this.#database = openSnapshots(join(setup.dataDir, 'undo'), this.#root);
    for (const former of setup.formerWorkspaces ?? [])
      moveTurns(this.#database, setup.session, realPath(former), this.#root);
    this.#objects = new Objects(this.#database);
    this.#journal = new Journal(this.#database, setup.session);
    this.#pending = new Pending(this.#database, setup.session);
    this.#reverter = new Reverter(this.#objects, this.#journal, this.#pending);
    const scope = { root: this.#root, excluded: [realPath(setup.dataDir)], env: setup.env };
    this.#snapshots = new Snapshots(scope, this.#database, this.#objects);
  }

  /** Notes how the whole workspace stands, unless that has been done since the last `record`. */
  watchWorkspace(turn: TurnName): void {
    if (this.#root === '/' || this.#root === realPath(this.#setup.home))
      throw new UserError('a home or root folder is too much to copy');
    if (this.#baseline) return;
    const watch = this.#begin(turn);
    this.#baseline = this.#snapshot();
    this.#pending.set('watch', watch);
    this.#pending.setBaseline(this.#baseline);
  }

  /** Notes how these files stand, ignored or not and wherever they are, and the folders that they lack. */
  watchFiles(turn: TurnName, paths: string[]): void {
    const watch = this.#begin(turn);
    for (let path of paths.map(realPath)) {
      do {
        if (!watch.writing.some((each) => each.path === path))
          watch.writing.push({ path, before: this.#objects.capture(path) });
        path = dirname(path);
      } while (!statOf(path));
    }
    this.#pending.set('watch', watch);
  }

  /** Notes what baton's own tools left in these files, before anything else can change them. */
  noteWritten(paths: string[]): void {
    const watch = this.#watch;
    if (!watch) return;
    const files = paths.map(realPath);
    const isDone = ({ path }: PathChange): boolean => files.some((file) => `${file}/`.startsWith(`${path}/`));
    const done = watch.writing.filter(isDone).map((each) => ({ ...this.#untilNow(each), written: true }));
    watch.written = combine(watch.written, done);
    watch.writing = watch.writing.filter((each) => !isDone(each));
    this.#pending.set('watch', watch);
  }

  /** Puts down to the turn whatever has changed in what was being watched, and stops watching. */
  record(): void {
    const [watch, baseline] = [this.#watch, this.#baseline];
    this.#watch = this.#baseline = undefined;
    const failure = watch && this.#commit(watch, baseline);
    if (failure) throw new UserError(failure);
  }

  /** What reverting the top turn, or undoing a whole span, would involve. */
  plan(direction: Direction, span?: Span): Plan | undefined {
    this.#requireFolder();
    this.#revert = undefined;
    this.#recover();
    const turn = span ? this.#asOneTurn(span) : this.#journal.top(direction);
    if (!turn) return undefined;
    const [from, to] = [turn.head, this.#head()];
    const reversal = this.#reverter.reversal(direction, turn, to);
    const hasMoved = from && to && (from.branch !== to.branch || from.commit !== to.commit);
    return {
      label: turn.label,
      conflicts: reversal.flatMap((each) => (each.doubt ? this.#remark(each, each.doubt) : [])),
      certain: reversal.filter((each) => !each.doubt && isAboutFile(each)).length,
      gap: turn.gap,
      moved: hasMoved ? { from, to } : undefined,
    };
  }

  /**
   * Of the files in conflict, only those named in `overwrite` are reverted; with `later` they stay undecided.
   * Returns the files that the caller is to write before `finishRevert`.
   */
  beginRevert(direction: Direction, overwrite: string[] | 'later'): Rewrite[] {
    this.#requireFolder();
    const turn = this.#journal.top(direction);
    if (!turn) return [];
    const isPostponed = overwrite === 'later';
    const allowed = new Set(isPostponed ? [] : overwrite);
    const head = this.#head();
    const reversal = this.#reverter.reversal(direction, turn, head);
    const isAllowed = (change: PathChange): boolean => !change.doubt || allowed.has(this.#name(change));
    const [changes, kept] = [reversal.filter(isAllowed), reversal.filter((each) => !isAllowed(each))];
    return this.#beginRevert({ direction, turn, head, changes, kept, isPostponed });
  }

  /** Decides for a span as a whole, so that no file ends up as it was in the middle. The turns come latest first. */
  decide(span: Span, overwrite: string[]): { turns: string[]; paths: BytePath[]; left: Remark[] } {
    const whole = this.#asOneTurn(span);
    const reversal = whole ? this.#reverter.reversal('undo', whole, this.#head()) : [];
    const allowed = new Set(overwrite);
    const isKept = (change: PathChange): boolean => !!change.doubt && !allowed.has(this.#name(change));
    return {
      turns: this.#journal
        .within(span)
        .map(({ id }) => id)
        .reverse(),
      paths: reversal.filter((each) => !isKept(each)).map(({ path }) => path),
      left: reversal.filter(isKept).map((each) => this.#remark(each, each.doubt ?? '')),
    };
  }

  /** As `beginRevert`, for one turn of a span and the paths that were decided on. */
  beginUndoOf(id: string, paths: BytePath[]): Rewrite[] {
    const turn = this.#journal.turn(id);
    if (!turn) return [];
    const [head, decided] = [this.#head(), new Set(paths)];
    const changes = this.#reverter.reversal('undo', turn, head).filter(({ path }) => decided.has(path));
    return this.#beginRevert({ direction: 'undo', turn, head, changes, kept: [], isPostponed: false });
  }

  /** Lets another session undo and redo what this one did. */
  copyTo(session: string): void {
    this.#recover();
    this.#journal.copyTo(session);
  }

  read(version: Version): Uint8Array {
    return copyOf(version, this.#objects);
  }

  finishRevert(failures: Map<BytePath, RestoreFailure>): Reverted {
    const revert = this.#revert;
    this.#revert = undefined;
    if (!revert) return { done: [], left: [] };
    for (const [path, failure] of failures) revert.failures.set(path, failure);
    const done = this.#reverter.finish(revert);
    const files = done.filter(isAboutFile);
    return {
      done: (files.length > 0 ? files : done).map((each) =>
        this.#remark(each, each.after ? 'restored' : 'removed'),
      ),
      left: [
        ...revert.changes.map((each) => this.#remark(each, revert.failures.get(each.path)?.reason ?? '')),
        ...revert.kept.map((each) => this.#remark(each, each.doubt ?? '')),
      ].filter(({ remark }) => remark),
    };
  }

  /** One section for each file that the session has changed, at or under `within` if that is given. */
  diff(within: string | undefined, whole = false): string[] {
    this.#requireFolder();
    this.#recover();
    const prefix = within === undefined ? '' : realPath(within);
    const files = this.#journal
      .total()
      .filter((each) => isAboutFile(each) && `${each.path}/`.startsWith(`${prefix}/`));
    return (whole ? wholeDiff : sessionDiff)(
      files.map((change) => ({ ...change, name: this.#name(change) })),
      this.#objects,
    );
  }

  close(): void {
    this.#snapshots.release();
    this.#database.close();
  }

  #asOneTurn(span: Span): UndoTurn | undefined {
    const turns = this.#journal.within(span);
    const [first] = turns;
    if (!first) return undefined;
    const changes = turns.reduce<PathChange[]>((sum, turn) => combine(sum, turn.changes), []);
    return { ...first, label: span.label, changes, gap: turns.find(({ gap }) => gap)?.gap };
  }

  #beginRevert(revert: Omit<Revert, 'failures'>): Rewrite[] {
    this.#revert = { ...revert, failures: new Map() };
    return this.#reverter
      .begin(this.#revert)
      .flatMap(({ path, after }) => (after ? { path, version: after } : []));
  }

  /** Restoring a file would make the old folder again. */
  #requireFolder(): void {
    const { workspace } = this.#setup;
    if (isFolderGone(workspace))
      throw new UserError(
        `${workspace} was moved or deleted. Send a message to choose where to go on, then try again.`,
      );
  }

  #begin(turn: TurnName): WatchedTurn {
    this.#recover();
    if (this.#turn?.id !== turn.id) this.#turn = { ...turn, head: this.#head() };
    return (this.#watch ??= { turn: this.#turn, written: [], writing: [] });
  }

  /** Brings into the journal what an earlier process left pending. */
  #recover(): void {
    if (this.#watch || this.#revert) return;
    this.#reverter.recover(() => this.#head());
    const watch = this.#pending.get('watch');
    if (!watch) return;
    removeDrafts(watch.writing);
    this.#commit(watch, this.#pending.getBaseline(), KILLED);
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
        // The baseline is the older witness, where both saw a file. It overrules a write that was not the whole story.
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
    this.#snapshots.release();
    const gap = failure ? `What this turn's commands changed was not recorded: ${failure}.` : remark;
    const isInDoubt = [...changes.values()].some((change) => !change.written);
    this.#objects.batch(() => {
      this.#journal.add('undo', {
        ...turn,
        changes: [...changes.values()],
        gap: failure || isInDoubt ? gap : undefined,
      });
      this.#pending.clear('watch', 'baseline');
    });
    return failure;
  }

  #untilNow(change: PathChange): PathChange {
    return { ...change, after: this.#objects.capture(change.path) };
  }

  #head(): Head | undefined {
    return headOf(this.#root, this.#setup.env);
  }

  #snapshot(earlier?: Snapshot): Snapshot {
    const deadline = Date.now() + MAX_SNAPSHOT_MS;
    return this.#snapshots.take(() => {
      // Only a first look is given up: the second is what makes an interrupted turn undoable.
      if (!earlier && Atomics.load(this.#setup.stop, 0) === 1) throw new UserError('it was interrupted');
      if (Date.now() > deadline) throw new UserError('a snapshot of this folder took over 30 seconds');
    }, earlier);
  }

  #remark(change: PathChange, remark: string): Remark {
    return { name: this.#name(change), remark };
  }

  #name({ path, before, after }: PathChange): string {
    const inside = path.startsWith(`${this.#root}/`) ? path.slice(this.#root.length + 1) : path;
    const name = onDisk(inside).toString() + (isFolder(after ?? before) ? '/' : '');
    return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
  }
}

const isAboutFile = ({ before, after }: PathChange): boolean => !isFolder(after ?? before);

/** Where a write to the path lands, whether or not anything is there yet. */
function realPath(path: string): BytePath {
  try {
    return realpathSync.native(path, 'latin1');
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') return toBytePath(path);
    if (statOf(toBytePath(path))) return realPath(resolve(realpathSync(dirname(path)), readlinkSync(path)));
    return join(realPath(dirname(path)), toBytePath(basename(path)));
  }
}
