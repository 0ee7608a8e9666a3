import type { SessionHit } from '../../protocol/history.ts';
import { inert, oneLine } from '../../protocol/text.ts';
import { textOf } from '../input/draft.ts';
import type { FinderPanel } from '../state/store.ts';
import { fit, INDENT, widthOf, wrap } from '../text/layout.ts';
import { theme } from '../theme.ts';
import { fieldView } from './field.ts';
import { dotted, firstRows, indent, listRow, pad, rule, scrolled, stack, type View, widest } from './rows.ts';
import { age } from './time.ts';

const MAX_HITS_SHOWN = 7;
const ROWS_PER_HIT = 2;
/** Two rules, the query and the keys. */
const FRAME_ROWS = 4;
/** How much of a snippet is kept before its first match, so that the match is on screen. */
const LEAD = 24;

interface Options {
  width: number;
  height: number;
  now: number;
  questionWaits: boolean;
}

export function finderView(panel: FinderPanel, { width, height, now, questionWaits }: Options): View {
  const { query, hits = [], selected, problem } = panel;
  const label = `${INDENT}Find sessions: `;
  const field = fieldView(query, { width, maxRows: 1, label, placeholder: 'words from any conversation' });
  const warning = problem
    ? wrap(theme.warning(oneLine(problem, 400)), Math.max(1, width - INDENT.length))
    : [];
  const problemRows = firstRows(indent(warning), 3);
  const fitting = Math.floor((height - FRAME_ROWS - problemRows.length) / ROWS_PER_HIT);
  const agentWidth = widest(hits.map(({ agent }) => oneLine(agent)));
  const list = scrolled(hits, selected, Math.min(MAX_HITS_SHOWN, fitting)).flatMap(
    ({ entry, isSelected }) => [
      headline(entry, isSelected, agentWidth, width, now),
      ' '.repeat(agentWidth) + INDENT + INDENT + snippetOf(entry),
    ],
  );
  const keys = dotted(
    hits.length > 0 && `${selected + 1}/${hits.length} · ↑↓ to choose · enter to take over`,
    'esc to close',
    indexingOf(panel),
  );
  const waits = questionWaits ? theme.warning('A question is waiting · ') : '';
  return stack([rule(width)], field, [rule(width)], hits.length > 0 ? list : [emptyRow(panel)], problemRows, [
    INDENT + waits + theme.dim(keys),
  ]);
}

function headline(
  hit: SessionHit,
  isSelected: boolean,
  agentWidth: number,
  width: number,
  now: number,
): string {
  const folder = oneLine(hit.workspace.split('/').filter(Boolean).slice(-2).join('/'), 200);
  const place = fit(folder, Math.floor(width / 4));
  const facts = dotted(!hit.resumable && 'archived', place, age(now - hit.updatedAt));
  const room = Math.max(1, width - agentWidth - widthOf(facts) - 3 * INDENT.length);
  const title = pad(fit(oneLine(hit.title, room) || 'Untitled', room), room);
  return (
    listRow(pad(oneLine(hit.agent), agentWidth) + INDENT + title, isSelected) + INDENT + theme.dim(facts)
  );
}

function snippetOf({ snippet, highlights }: SessionHit): string {
  const part = (from: number, to?: number): string =>
    inert(snippet.slice(from, to).toWellFormed()).replace(/\s+/g, ' ');
  const first = highlights[0]?.[0] ?? 0;
  let at = first > LEAD ? Math.min(first, snippet.indexOf(' ', first - LEAD) + 1 || first) : 0;
  let row = at > 0 ? theme.dim('…') : '';
  for (const [start, end] of highlights) {
    row += theme.dim(part(at, start)) + theme.bold(part(start, end));
    at = end;
  }
  return row + theme.dim(part(at));
}

function emptyRow({ hits, indexing, query }: FinderPanel): string {
  if (!hits || indexing) return INDENT + theme.dim('Searching…');
  return INDENT + (textOf(query).trim() ? 'No session matches.' : 'No past sessions were found.');
}

function indexingOf({ indexing }: FinderPanel): string | undefined {
  return indexing && (indexing.total > 0 ? `indexing ${indexing.done}/${indexing.total}` : 'indexing');
}
