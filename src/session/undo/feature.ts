import type { Paths } from '../../config/paths.ts';
import { UserError } from '../../protocol/errors.ts';
import type { ApprovedCall, Feature, SessionHost } from '../../protocol/feature.ts';
import { oneLine } from '../../protocol/text.ts';
import type { Access } from '../../protocol/tool.ts';
import { locate } from '../../tools/paths.ts';
import type { Direction } from './journal.ts';
import { Recorder } from './recorder.ts';
import { revert } from './revert-command.ts';
import { TrackerThread } from './tracker-thread.ts';

/** The snapshot must be whole before a sub-agent starts, however long that takes. */
const DELEGATING = new Set(['agent_spawn', 'agent_message']);

/** What a call may write, if anything. */
function reachOf({ name, access }: ApprovedCall): Access | undefined {
  if (DELEGATING.has(name)) return { effect: 'execute' };
  return access.effect === 'write' || (access.effect === 'execute' && !access.host) ? access : undefined;
}

/** `/undo`, `/redo` and `/diff`, and the snapshots behind them. */
export function undoFeature(host: SessionHost, { home, dataDir }: Paths): Feature {
  const { id: session, workspace } = host.info;
  const tracker = new TrackerThread({ session, workspace, home, dataDir });
  const recorder = new Recorder(host, tracker);
  let isInTurn = false;
  let isClosed = false;

  const reverting = (direction: Direction) => (argument: string) => {
    if (argument) throw new UserError(`/${direction} takes no argument. Repeat it to go one turn further.`);
    if (isInTurn) throw new UserError(`The turn is still running. Wait or press Esc, then /${direction}.`);
    return revert(direction, { host, tracker, recorder });
  };

  async function showDiff(path: string): Promise<void> {
    const sections = await tracker.call('diff', path ? locate(path, workspace, home).absolute : undefined);
    for (const section of sections) host.tell(section, { format: 'diff', passing: true });
    const remarks = [
      sections.length === 0 && `This session has changed no files${path && ` in ${oneLine(path)}`}.`,
      isInTurn && 'Changes from the running turn may not show yet.',
      recorder.gap,
    ].filter(Boolean);
    if (remarks.length > 0) host.tell(remarks.join(' '), { passing: true });
  }

  return {
    commands: () => [
      { name: 'undo', summary: "Revert the last turn's file changes", run: reverting('undo') },
      { name: 'redo', summary: 'Bring back what /undo reverted', run: reverting('redo') },
      { name: 'diff', summary: 'Show what this session changed', argument: '[path]', run: showDiff },
    ],
    async beforeCall(call, signal) {
      const reach = reachOf(call);
      if (reach) await recorder.begin(reach, signal);
      return undefined;
    },
    async afterCall(call) {
      if (reachOf(call) && !isClosed) await recorder.end();
      return undefined;
    },
    observe(event) {
      if (event.type === 'item' && event.item.type === 'user') isInTurn = true;
      if (event.type === 'run-end') isInTurn = false;
      if (!isClosed) recorder.observe(event);
    },
    async close() {
      isClosed = true;
      await recorder.flush();
      await tracker.close();
    },
  };
}
