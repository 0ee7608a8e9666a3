import type { MailEntry, TeamTask } from '../../../protocol/team.ts';
import { SNAPSHOT_BOUNDS } from '../../../protocol/team-bounds.ts';
import { oneLine } from '../../../system/text.ts';
import { fit, hang, INDENT, widthOf, wrap } from '../../text/layout.ts';
import { glyphs, type Style, theme } from '../../theme.ts';
import { dotted, pad, widest } from '../rows.ts';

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
export function taskRows(tasks: TeamTask[], width: number): string[] {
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
export function mailRows(mail: MailEntry[], width: number, { whole = false } = {}): string[] {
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
