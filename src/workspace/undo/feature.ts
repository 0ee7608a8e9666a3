import type { Paths } from '../../config/paths.ts';
import { UserError } from '../../system/errors.ts';
import type { ApprovedCall, Feature, SessionHost } from '../../protocol/feature.ts';
import type { Message } from '../../protocol/inbox.ts';
import type { SessionRecord } from '../../store/session-record.ts';
import type { Access } from '../../protocol/tool.ts';
import { locate } from '../../system/locate.ts';
import type { Direction, TurnSpan } from './journal.ts';
import { hasRecordsSlot, recordedFolders, Recorder } from './recorder.ts';
import { planOf, restore, type Restored, revert, type UndoParts } from './revert-command.ts';
import { TrackerThread } from './tracker-thread.ts';

export interface UndoFeature extends Feature {
  /** Resolves once the workspace has been noted, so that a sub-agent can start on it. */
  watchWorkspace(): Promise<void>;
  during: Recorder['during'];
  /** What the session changed in `path`, a diff for each file, and what may be missing from that. */
  diff(path: string, whole: boolean): Promise<{ diffs: string[]; remarks: string[] }>;
  /** How many files undoing the span could change. */
  countChanged(span: TurnSpan): Promise<number>;
  /** Nothing if the user backs out. */
  restore(span: TurnSpan): Promise<Restored | undefined>;
  /** Gives a session that continues this one the same turns to undo and redo. */
  passOn(record: SessionRecord): Promise<void>;
}

/** What a call may write, if anything. */
function reachOf({ access, onlyReads }: ApprovedCall): Access | undefined {
  if (onlyReads) return undefined;
  return access.effect === 'write' || (access.effect === 'execute' && !access.host) ? access : undefined;
}

/** `/undo` and `/redo`, and the snapshots behind them and `/diff`. */
export function undoFeature(
  host: SessionHost,
  { home, dataDir }: Paths,
  env: NodeJS.ProcessEnv,
): UndoFeature {
  const { id: session, workspace } = host.info;
  const tracker = new TrackerThread(
    { session, workspace, formerWorkspaces: recordedFolders(host).get(), home, dataDir, env: { ...env } },
    () => recorder.isWatching,
  );
  const recorder: Recorder = new Recorder(host, tracker);
  let pending: Message[] = [];
  const parts: UndoParts = { host, tracker, recorder, pending: () => pending };
  let isInTurn = false;
  let isClosed = false;

  const reverting = (direction: Direction) => (argument: string) => {
    if (argument) throw new UserError(`/${direction} takes no argument. Repeat it to go one turn further.`);
    if (isInTurn) throw new UserError(`The turn is still running. Wait or press Esc, then /${direction}.`);
    return revert(direction, parts);
  };

  return {
    commands: () => [
      { name: 'undo', summary: "Revert the last turn's file changes", run: reverting('undo') },
      { name: 'redo', summary: 'Bring back what /undo reverted', run: reverting('redo') },
    ],
    async diff(path, whole) {
      const within = path ? locate(path, workspace, home).absolute : undefined;
      const diffs = recorder.hasRecords ? await tracker.call('diff', within, whole) : [];
      const remarks = [isInTurn && 'Changes from the running turn may not show yet.', recorder.gap];
      return { diffs, remarks: remarks.flatMap((remark) => remark || []) };
    },
    async countChanged(span) {
      const plan = await planOf(parts, 'undo', span);
      return plan ? plan.certain + plan.conflicts.length : 0;
    },
    restore: (span) => restore(span, parts),
    async passOn(record) {
      if (!recorder.hasRecords) return;
      await recorder.flush();
      await tracker.call('copyTo', record.header.id);
      hasRecordsSlot(record).set(true);
      recordedFolders(record).set([workspace]);
    },
    open: () => recorder.open(),
    watchWorkspace: () => recorder.watchWorkspace(),
    during: (turn, signal, task) => recorder.during(turn, signal, task),
    async beforeCall(call, signal) {
      const reach = reachOf(call);
      if (reach) await recorder.begin(call.id, reach, signal);
      return undefined;
    },
    async afterCall(call, result) {
      if (!isClosed) await recorder.end(call.id, result.status === 'ok');
      return undefined;
    },
    async beforeStop() {
      if (!isClosed) await recorder.endTurn();
      return undefined;
    },
    observe(event) {
      if (event.type === 'inbox') pending = event.messages;
      if (event.type === 'item' && event.item.type === 'user') isInTurn = true;
      if (event.type === 'run-end') isInTurn = false;
      if (!isClosed) recorder.observe(event);
    },
    async close() {
      isClosed = true;
      await recorder.close();
      await tracker.release();
    },
  };
}
