import type { LiveSession, LiveState } from '../../../protocol/live.ts';
import { oneLine } from '../../../system/text.ts';
import { fit, INDENT } from '../../text/layout.ts';
import { dotted, pad, scrolled, selectionMark, widest } from '../../text/rows.ts';
import { shortAge } from '../../text/units.ts';
import { type Style, theme } from '../../theme.ts';
import { needsYou } from './state.ts';

const STATES: Record<LiveState, { mark: string; label: string; style: Style }> = {
  'needs-you': { mark: '●', label: 'needs you', style: theme.warning },
  working: { mark: '◐', label: 'working', style: theme.accent },
  parked: { mark: '◌', label: 'parked', style: theme.accent },
  limited: { mark: '◷', label: 'limited', style: theme.dim },
  idle: { mark: '○', label: 'idle', style: theme.dim },
  ended: { mark: '·', label: 'ended', style: theme.dim },
};

/** From these widths up, a row has room for that column. */
const SHOWN_FROM = { activity: 50, agent: 60, place: 70 };
const MAX_WIDTH = 140;

/** `1 needs you · 2 working` */
export function countsByState(sessions: LiveSession[]): string {
  const counts = Object.entries(STATES).map(([state, { label }]) => {
    const count = sessions.filter((session) => session.state === state).length;
    return count > 0 && (state === 'needs-you' ? theme.warning(needsYou(count)) : `${count} ${label}`);
  });
  return dotted(...counts);
}

export function titleOf({ title }: Pick<LiveSession, 'title'>, limit = 200): string {
  return oneLine(title, limit) || 'New session';
}

/** `buildbox:api (flaky)` */
export function placeOf({ workspace, machine, worktree }: LiveSession): string {
  const last = workspace.split('/').at(-1) || '/';
  // A worktree's folder is its project's name and then its own, which need not be said twice.
  const suffix = `-${worktree?.replaceAll('/', '-')}`;
  const folder = worktree && last.endsWith(suffix) ? last.slice(0, -suffix.length) : last;
  const name = worktree && worktree !== folder ? ` (${worktree})` : '';
  return oneLine(`${machine ? `${machine}:` : ''}${folder}${name}`);
}

/** The sessions around the selected one, in columns that are measured on all, so that scrolling does not move them. */
export function sessionRows(
  sessions: LiveSession[],
  selected: number,
  { width, limit, now }: { width: number; limit: number; now: number },
): string[] {
  const column = (from: number, texts: string[], most: number): number =>
    width < from ? 0 : Math.min(Math.floor(most), widest(texts));
  const state = widest(sessions.map((session) => STATES[session.state].label)) + 2;
  const agents = sessions.map((session) => oneLine(session.agent));
  const agent = column(SHOWN_FROM.agent, agents, 8);
  const place = column(SHOWN_FROM.place, sessions.map(placeOf), width / 6);
  const fixed = [state, agent, place, 'now'.length].filter(Boolean);
  const room = fixed.reduce((rest, cells) => rest - cells - 2, Math.min(width, MAX_WIDTH) - INDENT.length);
  const titles = sessions.map((session) => titleOf(session));
  const title = width < SHOWN_FROM.activity ? room : Math.min(widest(titles), Math.ceil(room * 0.55));

  return scrolled(sessions, selected, limit).map(({ entry, isSelected }) => {
    const { mark, label, style } = STATES[entry.state];
    const cells: [text: string, cells: number, style: Style][] = [
      [`${mark} ${label}`, state, style],
      [oneLine(entry.agent), agent, theme.dim],
      [titleOf(entry), title, isSelected ? theme.bold : String],
      [placeOf(entry), place, theme.dim],
      [oneLine(entry.activity, 200), room - title - 2, entry.state === 'needs-you' ? style : theme.dim],
      [shortAge(now - entry.updatedAt).padStart(3), 3, theme.dim],
    ];
    const shown = cells.flatMap(([text, size, paint]) => (size > 0 ? paint(pad(fit(text, size), size)) : []));
    return selectionMark(isSelected) + shown.join(INDENT);
  });
}
