import type { TeamMember } from '../../../protocol/team.ts';
import { oneLine } from '../../../system/text.ts';
import { ASKING } from '../../../system/work-status.ts';
import { fit, INDENT, widthOf } from '../../text/layout.ts';
import { dotted, MAX_TABLE_WIDTH, pad, selectionMark, widest } from '../../text/rows.ts';
import { duration, tokenCount } from '../../text/units.ts';
import { worktreeSummary } from '../../text/worktree.ts';
import { type Style, theme } from '../../theme.ts';

/** From these widths up, a row has room for that column. */
const SHOWN_FROM = { agent: 50, time: 50, tokens: 70 };
/** The room that a member's activity needs before its branch is named too. */
const BRANCH_FROM = 60;
/** Fixed, so that columns stay put as states change and clocks run. */
const WIDTHS = { state: 'starting'.length, time: '59m59s'.length, tokens: '999k tok'.length };

export type ShownState = TeamMember['state'] | 'asking';

const STATE_STYLES: Record<ShownState, Style> = {
  asking: theme.warning,
  starting: theme.dim,
  working: theme.success,
  idle: theme.dim,
  stopped: theme.dim,
  failed: theme.error,
};

/** One row for each member, in columns. A narrow window drops the least telling ones. */
export function memberRows(members: TeamMember[], width: number, now: number, selected?: string): string[] {
  const nameOf = ({ name }: TeamMember): string => oneLine(name, Math.max(4, Math.floor(width / 5)));
  const agentOf = ({ agent }: TeamMember): string => oneLine(agent, 12);
  const nameWidth = widest(members.map(nameOf));
  const agentWidth = widest(members.map(agentOf));

  return members.map((member) => {
    const isSelected = member.workId === selected;
    const start = joined(
      selectionMark(isSelected) + theme.accent(pad(nameOf(member), nameWidth)),
      width >= SHOWN_FROM.agent && theme.dim(pad(agentOf(member), agentWidth)),
      STATE_STYLES[stateOf(member)](pad(stateOf(member), WIDTHS.state)),
    );
    const end = joined(
      width >= SHOWN_FROM.time && timeOf(member, now).padStart(WIDTHS.time),
      width >= SHOWN_FROM.tokens && tokensOf(member).padStart(WIDTHS.tokens),
    );
    const room = Math.min(width, MAX_TABLE_WIDTH) - widthOf(start) - 1 - (end ? end.length + 1 : 0);
    const doing = activityCell(member, room);
    return [start, pad(isSelected ? theme.bold(doing) : doing, room), theme.dim(end)].join(' ').trimEnd();
  });
}

function joined(...cells: (string | false)[]): string {
  return cells.filter(Boolean).join(INDENT);
}

export function stateOf({ state, activity }: TeamMember): ShownState {
  return state === 'working' && activity === ASKING ? 'asking' : state;
}

/** A long tool title gives way to the unread count and the state of the worktree. */
function activityCell({ activity = '', unread, worktree }: TeamMember, room: number): string {
  const facts = dotted(
    unread > 0 && theme.warning(`${unread} unread`),
    worktree && theme.dim(worktreeSummary(worktree, room >= BRANCH_FROM ? undefined : 0)),
  );
  const rest = facts ? room - widthOf(facts) - ' · '.length : room;
  return fit(dotted(rest > 3 && fit(oneLine(activity, rest), rest), facts), room);
}

function timeOf(member: TeamMember, now: number): string {
  const until = isBusy(member) ? now : member.endedAt;
  return until === undefined ? '' : duration(until - member.startedAt);
}

function tokensOf({ tokens }: TeamMember): string {
  return tokens > 0 ? `${tokenCount(tokens)} tok` : '';
}

export function isBusy({ state }: TeamMember): boolean {
  return state === 'starting' || state === 'working';
}

/** An idle member counts, since mail can still wake it. */
export function isAlive(member: TeamMember): boolean {
  return isBusy(member) || member.state === 'idle';
}
