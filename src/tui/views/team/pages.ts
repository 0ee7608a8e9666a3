import type { TeamSnapshot } from '../../../protocol/team.ts';
import { selectedWork } from '../../state/selectors.ts';
import type { State, WorkPanel } from '../../state/store.ts';
import { INDENT, wrap } from '../../text/layout.ts';
import { theme } from '../../theme.ts';
import { dotted, dottedRows, indent, lastRows, scrolled } from '../rows.ts';
import { mailRows, taskRows } from './logs.ts';
import { memberRows } from './members.ts';
import { limitUse, taskProgress, titleOf } from './summary.ts';

/** The gap, two rules, the heading, the keys, and the row that the window keeps free. */
const FRAME_ROWS = 6;
/** Whatever the panel pushes off the top stays there once it closes. */
const MAX_PAGE_ROWS = 24;
const NO_TEAM = 'None yet. Ask for one: "make a team to fix the tests and review the fix".';

export function pageHeight({ size }: State): number {
  return Math.max(1, Math.min(MAX_PAGE_ROWS, size.rows - FRAME_ROWS));
}

/** The heading and body of one of `/team`'s pages. */
export function teamPageRows(state: State, { page, offset }: WorkPanel, now: number): string[] {
  const { team } = state;
  if (!team)
    return [
      INDENT + theme.bold('Team'),
      ...indent(wrap(theme.dim(NO_TEAM), state.size.columns - INDENT.length)),
    ];
  if (page === 'team') return overviewRows(state, team, now);

  const rows = scrollableRows(state, page);
  const height = pageHeight(state);
  const hidden = Math.max(0, rows.length - height);
  // Tasks are read from the first, and mail from the latest.
  const start = page === 'mail' ? Math.max(0, hidden - offset) : Math.min(offset, hidden);
  const place = dotted(start > 0 && `${start} above`, start < hidden && `${hidden - start} below`);
  const title = page === 'mail' ? 'mail' : taskProgress(team) || 'tasks';
  const body = rows.length > 0 ? rows.slice(start, start + height) : [INDENT + theme.dim('None yet.')];
  return [INDENT + dotted(theme.bold(titleOf(team)), theme.bold(title), theme.dim(place)), ...body];
}

export function scrollableRows({ team, size }: State, page: WorkPanel['page']): string[] {
  if (!team) return [];
  if (page === 'mail') return mailRows(team.mail, size.columns, { whole: true });
  return taskRows(team.tasks, size.columns);
}

/** The members get their rows first. The current tasks and the latest mail share the rest. */
function overviewRows(state: State, team: TeamSnapshot, now: number): string[] {
  const width = state.size.columns;
  const facts = [theme.bold(titleOf(team)), ...limitUse(team).map(theme.dim)];
  const heading = indent(dottedRows(facts, width - INDENT.length));
  const height = pageHeight(state) + 1 - heading.length;
  const selected = selectedWork(state)?.id;
  const at = team.members.findIndex(({ workId }) => workId === selected);
  const members = part(memberRows(team.members, width, now, selected), at, height);
  const spare = height - members.length;

  const mailShare = Math.min(Math.floor(spare / 2), team.mail.length && team.mail.length + 1);
  const firstOpen = team.tasks.findIndex(({ status }) => status !== 'completed');
  const tasks = section(taskProgress(team), spare - mailShare, (limit) =>
    part(taskRows(team.tasks, width), firstOpen, limit),
  );
  const mail = section('mail', spare - tasks.length, (limit) => lastRows(mailRows(team.mail, width), limit));
  const sections = [tasks, mail].filter((rows) => rows.length > 0);
  const gap = spare - tasks.length - mail.length >= sections.length ? [''] : [];
  return [...heading, ...members, ...sections.flatMap((rows) => gap.concat(rows))];
}

function section(title: string, height: number, rowsWithin: (limit: number) => string[]): string[] {
  const rows = height > 1 ? rowsWithin(height - 1) : [];
  return rows.length > 0 ? [INDENT + theme.bold(title), ...rows] : [];
}

function part(rows: string[], around: number, limit: number): string[] {
  return scrolled(rows, around, limit).map(({ entry }) => entry);
}
