import { SNAPSHOT_BOUNDS } from '../../../protocol/team-bounds.ts';
import type { MailEntry, TeamSnapshot, TeamTask } from '../../../protocol/team.ts';
import { oneLine } from '../../../system/text.ts';
import { fit, hang, INDENT, widthOf, wrap } from '../../text/layout.ts';
import { dotted, dottedRows, indent, lastRows, pad, scrolled, widest } from '../../text/rows.ts';
import { glyphs, type Style, theme } from '../../theme.ts';
import { limitUse, taskProgress, titleOf } from '../team/index.ts';
import { memberRows } from '../team/members.ts';
import { type BrowserOverlay, type BrowserPage, selectedWork, type WorkSource } from './state.ts';

/** The gap, two rules, the heading, the keys, and the row that the window keeps free. */
const FRAME_ROWS = 6;
/** Kept low, since rows that the panel pushes into the scrollback do not come back when it closes. */
const MAX_PAGE_ROWS = 24;
const NO_TEAM = 'None yet. Ask for one: "make a team to fix the tests and review the fix".';

export function pageHeight({ size }: WorkSource): number {
  return Math.max(1, Math.min(MAX_PAGE_ROWS, size.rows - FRAME_ROWS));
}

/** The heading and body of one of `/team`'s pages. */
export function teamPageRows(state: WorkSource, { page, offset }: BrowserOverlay, now: number): string[] {
  const { team } = state.view;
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

export function scrollableRows({ view: { team }, size }: WorkSource, page: BrowserPage): string[] {
  if (!team) return [];
  if (page === 'mail') return mailRows(team.mail, size.columns, { whole: true });
  return taskRows(team.tasks, size.columns);
}

/** The members get their rows first. The current tasks and the latest mail share the rest. */
function overviewRows(state: WorkSource, team: TeamSnapshot, now: number): string[] {
  const width = state.size.columns;
  const facts = [theme.bold(titleOf(team)), ...limitUse(team).map(theme.dim)];
  const heading = indent(dottedRows(facts, width - INDENT.length));
  const height = pageHeight(state) + 1 - heading.length;
  const selected = selectedWork(state)?.id;
  const at = team.members.findIndex(({ workId }) => workId === selected);
  const members = rowsAround(memberRows(team.members, width, now, selected), at, height);
  const spare = height - members.length;

  const mailShare = Math.min(Math.floor(spare / 2), team.mail.length && team.mail.length + 1);
  const firstOpen = team.tasks.findIndex(({ status }) => status !== 'completed');
  const tasks = section(taskProgress(team), spare - mailShare, (limit) =>
    rowsAround(taskRows(team.tasks, width), firstOpen, limit),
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

function rowsAround(rows: string[], around: number, limit: number): string[] {
  return scrolled(rows, around, limit).map(({ entry }) => entry);
}

const TASK_MARKS: Record<TeamTask['status'], string> = {
  pending: glyphs.unchecked,
  claimed: theme.accent(glyphs.unchecked),
  in_progress: theme.accent(glyphs.notice),
  completed: theme.success(glyphs.ok),
  failed: theme.error(glyphs.error),
  deleted: glyphs.denied,
};
const MAIL_STYLES: Record<MailEntry['state'], Style> = {
  queued: theme.warning,
  delivered: theme.dim,
  failed: theme.error,
};
/** With less room than this beside its sender, a message starts on a row of its own. */
const MIN_TEXT_WIDTH = 30;
/** A narrower window has no room to line the texts up. */
const ALIGNED_FROM = 70;

/** One row for each task. A long subject gives way to who has it and what it waits for. */
function taskRows(tasks: TeamTask[], width: number): string[] {
  const labelOf = (id: string): string => `#${oneLine(id)}`;
  const idWidth = widest(tasks.map(({ id }) => labelOf(id)));
  return tasks.map(({ id, subject, status, owner, blockedBy }) => {
    const start = `${INDENT}${TASK_MARKS[status]} ${theme.dim(pad(labelOf(id), idWidth))} `;
    const facts = dotted(
      owner,
      (status === 'claimed' || status === 'failed') && status,
      status === 'pending' && blockedBy.length > 0 && `waits for #${blockedBy.join(', #')}`,
    );
    const end = facts && theme.dim(fit(` · ${oneLine(facts)}`, Math.floor(width / 2)));
    const text = fit(oneLine(subject, width), width - widthOf(start) - widthOf(end));
    return start + (status === 'completed' ? theme.dim(text) : text) + end;
  });
}

/** The mail log, oldest first: a row for each message, or with `whole` as many as its text takes. */
function mailRows(mail: MailEntry[], width: number, { whole = false } = {}): string[] {
  const routeOf = ({ from, to }: MailEntry): string => `${oneLine(from, 12)} → ${oneLine(to, 12)}`;
  const routeWidth = width >= ALIGNED_FROM ? widest(mail.map(routeOf)) : 0;
  return mail.flatMap((entry) => {
    const standing = MAIL_STYLES[entry.state](pad(entry.state, 'delivered'.length));
    const start = `${INDENT}${standing}  ${theme.accent(pad(routeOf(entry), routeWidth))}  `;
    const reason = entry.reason && theme.error(oneLine(entry.reason, SNAPSHOT_BOUNDS.textLength));
    const text = dotted(reason, oneLine(entry.text, SNAPSHOT_BOUNDS.textLength));
    const room = width - widthOf(start);
    if (!whole) return fit(start + text, width);
    if (room >= MIN_TEXT_WIDTH) return hang(wrap(text, room), start);
    return [fit(start.trimEnd(), width), ...hang(wrap(text, width - 2 * INDENT.length), INDENT + INDENT)];
  });
}
