import { join } from 'node:path';
import type { Database } from 'better-sqlite3';
import { UserError } from '../../system/errors.ts';
import { isFolderGone } from '../../system/folder.ts';
import { moveTurns, openSnapshots } from './database.ts';
import { type Head, headOf } from './git.ts';
import { type Direction, Journal, type TurnSpan, type TurnName, type UndoTurn } from './journal.ts';
import { Objects, realBytePath } from './objects.ts';
import { Pending } from './pending.ts';
import { copyOf, type RestoreFailure } from './restore.ts';
import { type Revert, Reverter } from './reverter.ts';
import { sessionDiff, wholeDiff } from './session-diff.ts';
import { Snapshots } from './snapshot.ts';
import { type BytePath, type PathChange, combine, isFolder, onDisk, type Version } from './version.ts';
import { Watcher } from './watcher.ts';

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

export interface RevertPlan {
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

/** Records, reverts and compares a session's file changes. Everything here blocks, so it has a thread to itself. */
export class Tracker {
  readonly #setup: TrackerSetup;
  readonly #root: BytePath;
  readonly #database: Database;
  readonly #objects: Objects;
  readonly #journal: Journal;
  readonly #watcher: Watcher;
  readonly #reverter: Reverter;
  #revert: Revert | undefined;

  constructor(setup: TrackerSetup) {
    this.#setup = setup;
    this.#root = realBytePath(setup.workspace);
    this.#database = openSnapshots(join(setup.dataDir, 'undo'), this.#root);
    for (const former of setup.formerWorkspaces ?? [])
      moveTurns(this.#database, setup.session, realBytePath(former), this.#root);
    this.#objects = new Objects(this.#database);
    this.#journal = new Journal(this.#database, setup.session);
    const pending = new Pending(this.#database, setup.session);
    this.#reverter = new Reverter(this.#objects, this.#journal, pending);
    const scope = { root: this.#root, excluded: [realBytePath(setup.dataDir)], env: setup.env };
    this.#watcher = new Watcher({
      objects: this.#objects,
      journal: this.#journal,
      pending,
      snapshots: new Snapshots(scope, this.#database, this.#objects),
      head: () => this.#head(),
      isInterrupted: () => Atomics.load(setup.stop, 0) === 1,
    });
  }

  watchWorkspace(turn: TurnName): void {
    if (this.#root === '/' || this.#root === realBytePath(this.#setup.home))
      throw new UserError('a home or root folder is too much to copy');
    this.#recover();
    this.#watcher.watchWorkspace(turn);
  }

  watchFiles(turn: TurnName, paths: string[]): void {
    this.#recover();
    this.#watcher.watchFiles(turn, paths.map(realBytePath));
  }

  noteWritten(paths: string[]): void {
    this.#watcher.noteWritten(paths.map(realBytePath));
  }

  record(): void {
    this.#watcher.record();
  }

  /** What reverting the top turn, or undoing a whole span, would involve. */
  plan(direction: Direction, span?: TurnSpan): RevertPlan | undefined {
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
  decide(span: TurnSpan, overwrite: string[]): { turns: string[]; paths: BytePath[]; left: Remark[] } {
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
    const prefix = within === undefined ? '' : realBytePath(within);
    const files = this.#journal
      .total()
      .filter((each) => isAboutFile(each) && `${each.path}/`.startsWith(`${prefix}/`));
    return (whole ? wholeDiff : sessionDiff)(
      files.map((change) => ({ ...change, name: this.#name(change) })),
      this.#objects,
    );
  }

  close(): void {
    this.#watcher.close();
    this.#database.close();
  }

  #asOneTurn(span: TurnSpan): UndoTurn | undefined {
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

  /** Brings into the journal what an earlier process left pending. */
  #recover(): void {
    if (this.#watcher.isWatching || this.#revert) return;
    this.#reverter.recover(() => this.#head());
    this.#watcher.recover();
  }

  #head(): Head | undefined {
    return headOf(this.#root, this.#setup.env);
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
