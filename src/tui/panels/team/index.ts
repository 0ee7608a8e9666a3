import type { LimitUse, TeamMember, TeamSnapshot } from '../../../protocol/team.ts';
import { oneLine } from '../../../system/text.ts';
import { definePanel } from '../../define-panel.tsx';
import { INDENT } from '../../text/layout.ts';
import { dottedWithin, indent } from '../../text/rows.ts';
import { glyphs, theme } from '../../theme.ts';
import { isBusy, memberRows, type ShownState, stateOf } from './members.ts';

/** The heading and a full team, which only a tall window has room for. */
const MAX_TEAM_ROWS = 8;

/** When not all members fit, those earlier in this order are shown. */
const URGENCY: ShownState[] = ['asking', 'failed', 'working', 'starting', 'idle', 'stopped'];
/** The share of a limit from which it is shown without being asked for. */
const NEARLY_SPENT = 0.8;

export const Team = definePanel({
  priority: 'medium',
  select: ({ view: { team }, overlay }) =>
    overlay?.type !== 'work' && overlay?.type !== 'dashboard' && team && { team },
  tick: ({ team }) => (team.members.some(isBusy) ? 1000 : undefined),
  draw: ({ team }, { width, spare, now }) =>
    teamRows(team, width, Math.min(MAX_TEAM_ROWS, Math.round(spare / 3)), now),
});

/** The team above the composer, in at most `limit` rows. While nobody works it takes one. */
function teamRows(team: TeamSnapshot, width: number, limit: number, now: number): string[] {
  if (limit < 1) return [];
  const { members } = team;
  const heading = (...more: string[]): string => {
    const parts = [titleOf(team), ...nearLimits(team), taskProgress(team), ...more, '/team'];
    return INDENT + theme.dim(dottedWithin(width - INDENT.length, parts, ['/team', taskProgress(team)]));
  };
  if (limit < 3 || !members.some(isBusy)) return [heading(stateCounts(members))];
  const rows = memberRows(members, width - INDENT.length, now);
  if (members.length < limit) return [heading(), ...indent(rows)];

  const hidden = members
    .toSorted((a, b) => URGENCY.indexOf(stateOf(a)) - URGENCY.indexOf(stateOf(b)))
    .slice(limit - 2);
  const shown = rows.filter((_, at) => !hidden.some((member) => member === members[at]));
  const rest = theme.dim(`${INDENT}${glyphs.ellipsis} ${hidden.length} more: ${stateCounts(hidden)}`);
  return [heading(), ...indent([...shown, rest])];
}

export function titleOf({ name }: TeamSnapshot): string {
  return `team ${oneLine(name, 24)}`;
}

export function taskProgress({ progress }: TeamSnapshot): string {
  return progress.total > 0 ? `tasks ${progress.completed}/${progress.total}` : '';
}

export function limitUse({ limits }: TeamSnapshot): string[] {
  const { members, ...spent } = limits;
  return [...Object.entries(spent).map(describeUse), `members ${members.used}/${members.max}`];
}

/** The limit on members is left out, since a full team is normal. */
function nearLimits({ limits: { messages, turns, minutes } }: TeamSnapshot): string[] {
  return Object.entries({ messages, turns, minutes })
    .filter(([, use]) => isNearlySpent(use))
    .map(describeUse);
}

function isNearlySpent({ used, max }: LimitUse): boolean {
  return used >= NEARLY_SPENT * max;
}

function describeUse([name, use]: [string, LimitUse]): string {
  const text = `${name} ${Math.floor(use.used)}/${use.max}`;
  return isNearlySpent(use) ? theme.warning(text) : text;
}

/** `1 failed, 2 idle, 3 unread`. */
function stateCounts(members: TeamMember[]): string {
  const counts = URGENCY.flatMap((state) => {
    const count = members.filter((member) => stateOf(member) === state).length;
    if (count === 0) return [];
    if (state === 'asking') return theme.warning(`${count} asking`);
    return state === 'failed' ? theme.error(`${count} failed`) : `${count} ${state}`;
  });
  const unread = members.reduce((sum, member) => sum + member.unread, 0);
  return [...counts, ...(unread > 0 ? [`${unread} unread`] : [])].join(', ');
}
