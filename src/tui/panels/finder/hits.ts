import { describeFileMatch } from '../../../protocol/file-match.ts';
import type { SessionInfo } from '../../../protocol/event.ts';
import type { SessionHit } from '../../../protocol/history.ts';
import { inert, oneLine } from '../../../system/text.ts';
import type { Size } from '../../state.ts';
import { fit, INDENT, widthOf } from '../../text/layout.ts';
import { dotted, listRow, pad, scrolled, widest } from '../../text/rows.ts';
import { age } from '../../text/units.ts';
import { theme } from '../../theme.ts';
import { ROWS_PER_HIT } from './layout.ts';
import { type FinderState, isCurrentSession } from './state.ts';

/** Below this, the folder moves to the second row to leave the title room. */
const NARROW = 60;

export function hitRows(
  session: SessionInfo | undefined,
  { hits = [], selected }: FinderState,
  area: Size,
  now: number,
): string[] {
  const { columns } = area;
  const agentWidth = widest(hits.map(({ agent }) => oneLine(agent)));
  return scrolled(hits, selected, Math.floor(area.rows / ROWS_PER_HIT)).flatMap(({ entry, isSelected }) => {
    const isNarrow = columns < NARROW;
    const folders = entry.workspace.split('/').slice(isNarrow ? -1 : -2);
    const place = fit(oneLine(folders.filter(Boolean).join('/'), 200), Math.floor(columns / 4));
    const mark = dotted(
      isCurrentSession(session, entry) && 'current',
      !entry.resumable && 'deleted',
      entry.partial && 'partial',
    );
    const when = theme.dim(dotted(!isNarrow && place, age(now - (entry.file?.at ?? entry.updatedAt))));
    const facts = dotted(!isNarrow && theme.warning(mark), when);
    const room = Math.max(1, columns - agentWidth - widthOf(facts) - 3 * INDENT.length);
    const title = pad(fit(oneLine(entry.title, room) || 'Untitled', room), room);
    const lead = Math.floor(columns / (isNarrow || entry.file ? 8 : 3));
    const snippet = dotted(oneLine(describeFileMatch(entry), 300), snippetOf(entry, lead));
    return [
      listRow(pad(oneLine(entry.agent), agentWidth) + INDENT + title, isSelected) + INDENT + facts,
      isNarrow
        ? INDENT + INDENT + dotted(theme.warning(mark), place, snippet)
        : ' '.repeat(agentWidth) + INDENT + INDENT + snippet,
    ];
  });
}

/** Keeps at most `lead` characters before the first match, so that the match is on screen. */
function snippetOf({ snippet, highlights }: SessionHit, lead: number): string {
  const part = (from: number, to?: number): string =>
    inert(snippet.slice(from, to).toWellFormed()).replace(/\s+/g, ' ');
  const first = highlights[0]?.[0] ?? 0;
  let at = first > lead ? Math.min(first, snippet.indexOf(' ', first - lead) + 1 || first) : 0;
  let row = at > 0 ? theme.dim('…') : '';
  for (const [start, end] of highlights) {
    row += theme.dim(part(at, start)) + theme.match(part(start, end));
    at = end;
  }
  return row + theme.dim(part(at));
}
