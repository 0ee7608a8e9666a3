import type { Head } from './git.ts';
import type { Direction, Journal, UndoTurn } from './journal.ts';
import type { Objects } from './objects.ts';
import type { Pending } from './pending.ts';
import { applyChanges, type RestoreFailure, isRedirected, isRewrite, removeDrafts } from './restore.ts';
import { type BytePath, type PathChange, isSame, type Version } from './version.ts';

const ONLY_SEEN = 'changed while the agent worked';
const OTHER_BRANCH = 'written on another branch';

/** An `/undo` or `/redo` that has been decided on. */
export interface Revert {
  direction: Direction;
  turn: UndoTurn;
  head: Head | undefined;
  changes: PathChange[];
  kept: PathChange[];
  /** Whether the kept ones stay on the stack, because nobody was there to decide. */
  isPostponed: boolean;
  failures: Map<BytePath, RestoreFailure>;
}

/** Moves turns between the two stacks, and their files with them. */
export class Reverter {
  readonly #objects: Objects;
  readonly #journal: Journal;
  readonly #pending: Pending;

  constructor(objects: Objects, journal: Journal, pending: Pending) {
    this.#objects = objects;
    this.#journal = journal;
    this.#pending = pending;
  }

  /** From how things stand now, which is saved on the way, to how they stood before the turn. */
  reversal(direction: Direction, turn: UndoTurn, head: Head | undefined): PathChange[] {
    const isElsewhere = turn.head && head && turn.head.branch !== head.branch;
    const doubtOf = ({ doubt, written }: PathChange): string | undefined =>
      doubt ?? (!written && direction === 'undo' ? ONLY_SEEN : isElsewhere ? OTHER_BRANCH : undefined);
    return this.#objects.batch(() =>
      turn.changes.flatMap((change) => {
        const { path, before, after } = change;
        const now = this.#look(path);
        if (isSame(now, before)) return [];
        if (!isSame(now, after)) return { path, before: now, after: before, doubt: 'changed since' };
        return { ...change, before: now, after: before, doubt: doubtOf(change) };
      }),
    );
  }

  /** Makes the changes, all but the rewrites, which it returns. */
  begin(revert: Revert): PathChange[] {
    const { direction, turn, changes } = revert;
    this.#pending.set('revert', { direction, id: turn.id, changes });
    revert.failures = applyChanges(
      changes.filter((each) => !isRewrite(each)),
      this.#objects,
    );
    return changes.filter(isRewrite);
  }

  /** Returns what was done. What a full disk stopped stays on the stack for another try. */
  finish({ direction, turn, head, changes, kept, isPostponed, failures }: Revert): PathChange[] {
    const done = changes.filter(({ path }) => !failures.has(path)).map(asWritten);
    const postponed = new Set(isPostponed ? kept.map(({ path }) => path) : []);
    const rest = turn.changes.filter(({ path }) => postponed.has(path) || failures.get(path)?.mayPass);
    this.#settle(
      direction,
      { ...turn, changes: rest, gap: rest.length > 0 ? turn.gap : undefined },
      done,
      head,
    );
    return done;
  }

  /** After a kill, the same command finishes the job, and the opposite one takes back the part that was done. */
  recover(head: () => Head | undefined): void {
    const { direction, id, changes = [] } = this.#pending.get('revert') ?? {};
    const turn = direction && (id ? this.#journal.turn(id) : this.#journal.top(direction));
    if (!direction || !turn) return;
    removeDrafts(changes);
    const moved = changes.flatMap((change): PathChange | [] => {
      const now = this.#look(change.path);
      if (isSame(now, change.before)) return [];
      return isSame(now, change.after)
        ? asWritten(change)
        : { ...change, after: now, doubt: 'changed since' };
    });
    const done = new Set(moved.flatMap(({ path, written }) => (written ? path : [])));
    const rest = turn.changes.filter(({ path }) => !done.has(path));
    const gap = `baton was stopped during the last /${direction} of this turn, so this is the rest of it.`;
    this.#settle(direction, { ...turn, changes: rest, gap }, moved, head());
  }

  #settle(direction: Direction, rest: UndoTurn, done: PathChange[], head: Head | undefined): void {
    // Each turn has one counterpart, so that a revert that took two tries is reversed in one.
    const id = rest.id.endsWith('~') ? rest.id.slice(0, -1) : `${rest.id}~`;
    this.#objects.batch(() => {
      this.#journal.replace(direction, rest);
      this.#journal.add(direction === 'undo' ? 'redo' : 'undo', {
        id,
        label: rest.label,
        head,
        changes: done,
      });
      this.#pending.clear('revert');
    });
  }

  #look(path: BytePath): Version | undefined {
    return isRedirected(path) ? undefined : this.#objects.capture(path);
  }
}

const asWritten = (change: PathChange): PathChange => ({ ...change, doubt: undefined, written: true });
