import { oneLine } from '../../protocol/text.ts';
import { activeWork } from '../state/selectors.ts';
import type { State } from '../state/store.ts';
import { fit, INDENT } from '../text/layout.ts';
import { theme } from '../theme.ts';
import { pad, widest } from './rows.ts';
import { duration } from './time.ts';

const STATE_WIDTH = 'running'.length;

/** One row for each sub-agent, job and service that has not ended. */
export function workRows(state: State, now: number): string[] {
  const work = activeWork(state).map((each) => ({ ...each, id: oneLine(each.id, 24) }));
  const idWidth = widest(work.map(({ id }) => id));
  return work.map(({ id, kind, state: phase, title, activity, startedAt }) => {
    const label = kind === 'service' && phase === 'running' ? 'service' : phase;
    const time = phase === 'running' ? duration(now - startedAt) : '';
    const room = Math.max(1, state.size.columns - idWidth - STATE_WIDTH - time.length - 4 * INDENT.length);
    const doing = activity ? theme.dim(` · ${oneLine(activity, room)}`) : '';
    const about = fit(oneLine(title, activity ? Math.ceil(room / 2) : room) + doing, room);
    const cells = [theme.accent(pad(id, idWidth)), theme.dim(pad(label, STATE_WIDTH)), pad(about, room)];
    return INDENT + [...cells, theme.dim(time)].join(INDENT);
  });
}
