import { randomUUID } from 'node:crypto';
import { UserError } from '../../system/errors.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { Message } from '../../protocol/inbox.ts';
import { plural } from '../../system/text.ts';
import type { Head } from './git.ts';
import type { Direction, TurnSpan } from './journal.ts';
import { mayBeWriting, type Recorder } from './recorder.ts';
import type { TrackerThread } from './tracker-thread.ts';
import type { RevertPlan, Remark, Reverted } from './tracker.ts';

const LISTED_IN_QUESTION = 8;
const LISTED = 20;

const WORDS = {
  undo: {
    doing: 'undoing',
    did: 'Undid',
    back: '/redo',
    told: 'The user reverted the file changes made for',
  },
  redo: {
    doing: 'redoing',
    did: 'Redid',
    back: '/undo',
    told: 'The user brought back the file changes made for',
  },
};

export interface UndoParts {
  host: SessionHost;
  tracker: TrackerThread;
  recorder: Recorder;
  /** The messages that the model has yet to get. */
  pending(): Message[];
}

/** What undoing a span did, in words for the user. */
export interface Restored {
  /** The files that were changed, and those that were left, a line each. */
  files: string[];
  cautions: string[];
  count: number;
  isWhole: boolean;
}

/** `/undo` and `/redo`. */
export function revert(direction: Direction, parts: UndoParts): Promise<void> {
  const { host, tracker, recorder } = parts;
  const { doing, did, back, told } = WORDS[direction];
  return host.exclusively(doing, async (signal) => {
    refuseWhileWriting(host, direction);
    const plan = await planOf(parts, direction);
    if (!plan) return host.tell(`There is nothing to ${direction}. ${recorder.gap ?? ''}`, { passing: true });

    const overwrite = await settleConflicts(plan, back, host, signal);
    if (!overwrite || signal.aborted) return host.tell('No files were changed.', { passing: true });
    const reverted = await tracker.revert(direction, overwrite);
    const files = describe(reverted);
    const count = plural(reverted.done.length, 'file');
    const hint = reverted.done.length > 0 ? ` ${back} reverses this.` : '';
    host.tell(
      [`${did} "${plan.label}": ${count}.${hint}`, ...files, ...cautions(plan), recorder.gap ?? ''].join(
        '\n',
      ),
      {
        level: reverted.left.length + cautions(plan).length > 0 ? 'warning' : 'info',
      },
    );
    if (reverted.done.length === 0) return;
    // A model that never heard of the opposite step need not hear of this one.
    const opposite = `${WORDS[direction === 'undo' ? 'redo' : 'undo'].did} "${plan.label}"`;
    const unheard = parts.pending().findLast(({ kind, title }) => kind === 'notice' && title === opposite);
    if (unheard && reverted.left.length === 0) return host.retract(unheard.id);
    const text = [`${told} "${plan.label}". Read these files again before you rely on them.`, ...files].join(
      '\n',
    );
    host.post({ id: randomUUID(), kind: 'notice', title: `${did} "${plan.label}"`, text }, { quiet: true });
  });
}

/** Undoes several turns after one question. Nothing if the user backs out. */
export function restore(span: TurnSpan, parts: UndoParts): Promise<Restored | undefined> {
  const { host, tracker, recorder } = parts;
  return host.exclusively('rewinding', async (signal) => {
    refuseWhileWriting(host, 'rewind');
    const plan = await planOf(parts, 'undo', span);
    const overwrite = plan ? await settleConflicts(plan, '/redo', host, signal) : [];
    if (!Array.isArray(overwrite) || signal.aborted) return undefined;
    const reverted = plan ? await tracker.undoSpan(span, overwrite) : { done: [], left: [] };
    return {
      files: describe(reverted),
      cautions: [...(plan ? cautions(plan) : []), ...(recorder.gap ? [recorder.gap] : [])],
      count: reverted.done.length,
      isWhole: reverted.left.length === 0,
    };
  });
}

export async function planOf(
  { tracker, recorder }: UndoParts,
  direction: Direction,
  span?: TurnSpan,
): Promise<RevertPlan | undefined> {
  await recorder.flush();
  return recorder.hasRecords ? tracker.call('plan', direction, span) : undefined;
}

function refuseWhileWriting(host: SessionHost, command: string): void {
  const busy = host.work.list().find(mayBeWriting);
  if (busy)
    throw new UserError(`${busy.id} may still be changing files. Wait for it or stop it, then /${command}.`);
}

/** The names to overwrite, or nothing if the user backs out. With nobody to ask, they are left for later. */
async function settleConflicts(
  plan: RevertPlan,
  back: string,
  host: SessionHost,
  signal: AbortSignal,
): Promise<string[] | 'later' | undefined> {
  const { conflicts, certain } = plan;
  if (conflicts.length === 0) return [];
  const files = list(conflicts, LISTED_IN_QUESTION, ({ name, remark }) => `${name} (${remark})`);
  const answer = await host.ask(
    {
      kind: 'choice',
      title: `${plural(conflicts.length, 'file')} may hold your work, or another session's`,
      body: [...cautions(plan), ...files].join('\n'),
      choices: [
        {
          id: 'keep',
          label: certain > 0 ? `Keep these, and revert ${plural(certain, 'other file')}` : 'Keep these',
        },
        { id: 'overwrite', label: 'Revert these too', detail: `${back} brings them back` },
        { id: 'cancel', label: 'Cancel', refuses: true },
      ],
    },
    signal,
  );
  if (answer.type === 'unattended') return 'later';
  if (answer.type !== 'choice' || answer.id === 'cancel') return undefined;
  return answer.id === 'overwrite' ? conflicts.map(({ name }) => name) : [];
}

function cautions({ gap, moved }: RevertPlan): string[] {
  const at = ({ branch, commit }: Head): string => `${branch} ${commit.slice(0, 7)}`.trim();
  const move =
    moved && `HEAD has moved from ${at(moved.from)} to ${at(moved.to)}. baton does not move it back.`;
  return [gap, move].filter((line) => line !== undefined);
}

function describe({ done, left }: Reverted): string[] {
  return [
    ...list(done, LISTED, ({ name, remark }) => `  ${remark.padEnd(8)} ${name}`),
    ...list(left, LISTED, ({ name, remark }) => `  left     ${name} (${remark})`),
  ];
}

function list(remarks: Remark[], limit: number, line: (remark: Remark) => string): string[] {
  const lines = remarks.slice(0, limit).map(line);
  return remarks.length > limit ? [...lines, `  … ${remarks.length - limit} more`] : lines;
}
