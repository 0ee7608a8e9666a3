import { randomUUID } from 'node:crypto';
import { readlinkSync, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Database } from 'better-sqlite3';
import { codeOf, UserError } from '../../protocol/errors.ts';
import { openSnapshots } from './database.ts';
import { type Direction, Journal, type TurnName } from './journal.ts';
import { Objects, statOf } from './objects.ts';
import { applyChanges, isRedirected } from './restore.ts';
import { sessionDiff } from './session-diff.ts';
import { changesBetween, type Snapshot, takeSnapshot } from './snapshot.ts';
import { trackedUnder } from './tracked.ts';
import { type BytePath, type Change, isFolder, isSame, onDisk, toBytePath, type Version } from './version.ts';

const MAX_SNAPSHOT_MS = 30_000;

export interface TrackerSetup {
  session: string;
  workspace: string;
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
  #baseline: Snapshot | undefined;
  readonly #watched = new Map<BytePath, Version | undefined>();

  constructor(setup: TrackerSetup) {
    this.#setup = setup;
    this.#root = realPath(setup.workspace);
    this.#database = openSnapshots(join(setup.dataDir, 'undo'), this.#root);
    this.#objects = new Objects(this.#database);
    this.#journal = new Journal(this.#database, setup.session);
  }

  /** Notes how the whole workspace stands, unless that has been done since the last `record`. */
  watchWorkspace(): void {
    if (this.#root === '/' || this.#root === realPath(this.#setup.home))
      throw new UserError('a home or root folder is too much to copy');
    this.#baseline ??= this.#snapshot();
  }

  /** Notes how these files stand, ignored or not and wherever they are, and the folders that they lack. */
  watchFiles(paths: string[]): void {
    for (let path of paths.map(realPath)) {
      do {
        if (!this.#watched.has(path)) this.#watched.set(path, this.#objects.capture(path));
        path = dirname(path);
      } while (!statOf(path));
    }
  }

  /** Puts down to `turn` whatever has changed in what was being watched, and stops watching. */
  record(turn: TurnName): void {
    const baseline = this.#baseline;
    const watched = [...this.#watched];
    this.#baseline = undefined;
    this.#watched.clear();
    const named = watched.map(([path, before]) => ({ path, before, after: this.#objects.capture(path) }));
    const changes = new Map<BytePath, Change>(named.map((change) => [change.path, change]));
    try {
      // The baseline is the older witness, where both saw a file.
      for (const change of baseline ? changesBetween(baseline, this.#snapshot(baseline)) : [])
        changes.set(change.path, change);
    } finally {
      this.#journal.add(
        'undo',
        turn,
        [...changes.values()].filter(({ before, after }) => !isSame(before, after)),
      );
    }
  }

  /** The turn that would be reverted, and the files in it that the user should be asked about. */
  plan(direction: Direction): { label: string; conflicts: Remark[] } | undefined {
    const turn = this.#journal.top(direction);
    if (!turn) return undefined;
    const conflicts = this.#reversal(turn.changes).flatMap((each) =>
      each.doubt ? this.#remark(each, each.doubt) : [],
    );
    return { label: turn.label, conflicts };
  }

  /** Of the files in conflict, only those named in `overwrite` are reverted. */
  revert(direction: Direction, overwrite: string[]): Reverted {
    const turn = this.#journal.top(direction);
    if (!turn) return { done: [], left: [] };
    const allowed = new Set(overwrite);
    const reversal = this.#reversal(turn.changes);
    const isAllowed = (change: Change): boolean => !change.doubt || allowed.has(this.#name(change));
    const failures = applyChanges(reversal.filter(isAllowed), this.#objects);
    const done = reversal.filter((each) => isAllowed(each) && !failures.has(each.path));
    this.#objects.batch(() => {
      this.#journal.remove(turn.id);
      const opposite = direction === 'undo' ? 'redo' : 'undo';
      const changes = done.map((change) => ({ ...change, doubt: undefined }));
      this.#journal.add(opposite, { id: randomUUID(), label: turn.label }, changes);
    });
    const files = done.filter(isAboutFile);
    return {
      done: (files.length > 0 ? files : done).map((each) =>
        this.#remark(each, each.after ? 'restored' : 'removed'),
      ),
      left: reversal.flatMap((each) => {
        const reason = isAllowed(each) ? failures.get(each.path) : each.doubt;
        return reason ? this.#remark(each, reason) : [];
      }),
    };
  }

  /** One section for each file that the session has changed, at or under `within` if that is given. */
  diff(within: string | undefined): string[] {
    const prefix = within === undefined ? '' : realPath(within);
    const files = this.#journal
      .total()
      .filter((each) => isAboutFile(each) && `${each.path}/`.startsWith(`${prefix}/`));
    return sessionDiff(
      files.map((change) => ({ ...change, name: this.#name(change) })),
      this.#objects,
    );
  }

  close(): void {
    this.#database.close();
  }

  /** From how things stand now, which is saved on the way, to how they stood before `changes`. */
  #reversal(changes: Change[]): Change[] {
    return this.#objects.batch(() =>
      changes.flatMap(({ path, before, after, doubt }) => {
        const now = isRedirected(path) ? undefined : this.#objects.capture(path);
        if (isSame(now, before)) return [];
        return { path, before: now, after: before, doubt: isSame(now, after) ? doubt : 'changed since' };
      }),
    );
  }

  #snapshot(earlier?: Snapshot): Snapshot {
    const deadline = Date.now() + MAX_SNAPSHOT_MS;
    return takeSnapshot(this.#root, this.#objects, {
      earlier,
      trackedUnder: (folder) => trackedUnder(folder, this.#setup.env),
      excluded: [realPath(this.#setup.dataDir)],
      checkpoint: () => {
        // Only a first look is given up: the second is what makes an interrupted turn undoable.
        if (!earlier && Atomics.load(this.#setup.stop, 0) === 1) throw new UserError('it was interrupted');
        if (Date.now() > deadline) throw new UserError('a snapshot of this folder took over 30 seconds');
      },
    });
  }

  #remark(change: Change, remark: string): Remark {
    return { name: this.#name(change), remark };
  }

  #name({ path, before, after }: Change): string {
    const inside = path.startsWith(`${this.#root}/`) ? path.slice(this.#root.length + 1) : path;
    const name = onDisk(inside).toString() + (isFolder(after ?? before) ? '/' : '');
    return /\p{Cc}/u.test(name) ? JSON.stringify(name) : name;
  }
}

const isAboutFile = ({ before, after }: Change): boolean => !isFolder(after ?? before);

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
