import type { SessionView } from '../../../protocol/session-view.ts';
import type { Work } from '../../../protocol/work.ts';
import { oneLine } from '../../../system/text.ts';
import { ASKING, isActive } from '../../../system/work-status.ts';
import { definePanel } from '../../define-panel.tsx';
import { listShare } from '../../panel.ts';
import { fit, INDENT, widthOf } from '../../text/layout.ts';
import { firstRows, MAX_TABLE_WIDTH, pad, selectionMark, widest } from '../../text/rows.ts';
import { duration } from '../../text/units.ts';
import { theme } from '../../theme.ts';

const STATE_WIDTH = 'running'.length;
/** With less room, the title and the activity would both be cut past reading. */
const MIN_SHARED_WIDTH = 24;

/** The sub-agents and jobs that are under way. */
export const BackgroundWork = definePanel({
  select: (state) =>
    state.overlay?.type !== 'work' && state.overlay?.type !== 'dashboard' && { work: activeWork(state) },
  tick: ({ work }) => (work.length > 0 ? 1000 : undefined),
  draw: ({ work }, { width, spare, now }) => firstRows(workRows(work, width, now), listShare(spare)),
});

/** Work that is not a team member, since those are shown with their team. */
export function nonTeamWork(state: { view: Pick<SessionView, 'work'> }): Work[] {
  return state.view.work.filter(({ member }) => !member);
}

export function activeWork(state: { view: Pick<SessionView, 'work'> }): Work[] {
  return nonTeamWork(state).filter(isActive);
}

/** One row for each sub-agent, job or service, in columns. */
export function workRows(work: Work[], width: number, now: number, selected?: Work): string[] {
  const idWidth = widest(work.map(nameOf));
  return work.map((each) => {
    const { kind, state, title, activity } = each;
    const isAsking = state === 'running' && activity === ASKING;
    const label = isAsking ? 'asking' : kind === 'service' && state === 'running' ? 'service' : state;
    const time = timeOf(each, now);
    const room = Math.max(
      1,
      Math.min(width, MAX_TABLE_WIDTH) - idWidth - STATE_WIDTH - time.length - 4 * INDENT.length,
    );
    const doing = activity && room >= MIN_SHARED_WIDTH ? theme.dim(` · ${oneLine(activity, room)}`) : '';
    const name = oneLine(title, Math.max(Math.ceil(room / 2), room - widthOf(doing)));
    const about = fit((each === selected ? theme.bold(name) : name) + doing, room);
    const cells = [
      theme.accent(pad(nameOf(each), idWidth)),
      (state === 'failed' ? theme.error : isAsking ? theme.warning : theme.dim)(pad(label, STATE_WIDTH)),
      pad(about, room),
      theme.dim(time),
    ];
    return selectionMark(each === selected) + cells.join(INDENT);
  });
}

/** Adds the vendor where the handle does not give it. */
function nameOf({ id, agent }: Work): string {
  return oneLine(id, 24) + (agent && !id.startsWith(`${agent}#`) ? ` (${oneLine(agent, 12)})` : '');
}

function timeOf({ state, startedAt, endedAt }: Work, now: number): string {
  const until = state === 'running' ? now : endedAt;
  return until === undefined ? '' : duration(until - startedAt);
}
