import type { IndexProgress } from '../../../protocol/history.ts';
import { oneLine, plural } from '../../../system/text.ts';
import { textOf } from '../../input/draft.ts';
import type { FinderPanel } from '../../state/finder.ts';
import { INDENT, wrap } from '../../text/layout.ts';
import { glyphs, theme } from '../../theme.ts';
import { indent } from '../rows.ts';

const MAX_NOTE_ROWS = 3;
const BAR_CELLS = 10;

/** What went wrong, for under the results. */
export function noteRows(panel: FinderPanel, width: number): string[] {
  const note = panel.searchFailure ?? panel.refreshFailure ?? skipped(panel);
  if (!note) return [];
  return indent(wrap(theme.warning(oneLine(note, 400)), width - INDENT.length)).slice(0, MAX_NOTE_ROWS);
}

function skipped({ brokenSources: [first, ...rest] }: FinderPanel): string | undefined {
  if (!first) return undefined;
  const source = first.source.replace(/^.+((?:\/[^/]+){3})$/, `${glyphs.ellipsis}$1`);
  const others = rest.length > 0 ? ` and ${plural(rest.length, 'other source')} (see baton index)` : '';
  return `Skipped ${source}${others}: ${first.reason}`;
}

export function progressBar({ done, total }: IndexProgress): string {
  if (total === 0) return theme.dim('indexing');
  const filled = Math.min(BAR_CELLS, Math.floor((BAR_CELLS * done) / total));
  const bar = theme.accent('█'.repeat(filled)) + theme.dim('░'.repeat(BAR_CELLS - filled));
  return `${theme.dim('indexing')} ${bar} ${theme.dim(`${done}/${total}`)}`;
}

/** Why the list is empty, and what to try. */
export function emptyRows(panel: FinderPanel, width: number): string[] {
  return indent(wrap(whyEmpty(panel), width - INDENT.length));
}

function whyEmpty({ hits, indexing, query, agent, workspace, searchFailure }: FinderPanel): string {
  if (searchFailure) return 'The search failed.';
  if (!hits || indexing) return theme.dim('Searching…');
  const hasQuery = textOf(query).trim() !== '';
  if (!hasQuery && !agent && !workspace)
    return `No past sessions were found.\n${theme.dim('Sessions appear here once you have talked to baton or another agent.')}`;
  const subject = ['No', agent, 'session', workspace && 'in this folder'].filter(Boolean).join(' ');
  const advice = [
    hasQuery && 'Try fewer or other words.',
    agent && 'Tab goes to the next agent.',
    workspace && 'Shift+Tab searches all folders.',
  ];
  return `${subject}${hasQuery ? ' matches' : ''}.\n${theme.dim(advice.filter(Boolean).join(' '))}`;
}
