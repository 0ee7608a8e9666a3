import type { SessionInfo } from '../../../protocol/event.ts';
import type { IndexProgress } from '../../../protocol/history.ts';
import { oneLine } from '../../../system/text.ts';
import { fieldView } from '../../input/field.ts';
import { definePanel } from '../../define-panel.tsx';
import type { Space } from '../../panel.ts';
import type { Size } from '../../state.ts';
import { fit, INDENT, wrap } from '../../text/layout.ts';
import { type Drawing, indent, labelledRule, listRow, pad, scrolled, stack } from '../../text/rows.ts';
import { theme } from '../../theme.ts';
import { hitRows } from './hits.ts';
import { editQuery, FINDER_BINDINGS, finderHints } from './keys.ts';
import { finderLayout, GUTTER } from './layout.ts';
import { previewRows } from './preview.ts';
import { type FinderState, shownFinder, searchOf } from './state.ts';

const BAR_CELLS = 10;

interface Props {
  panel: FinderState;
  size: Size;
  session: SessionInfo | undefined;
  hints: string;
  hasQuestion: boolean;
}

/** Searches the past sessions of every agent. */
export const Finder = definePanel<Props>({
  priority: 'controls',
  keys: { layer: 'overlay', bindings: FINDER_BINDINGS },
  field: { hasFocus: (state) => shownFinder(state) !== undefined, edit: editQuery },
  commands: [
    {
      name: 'find-sessions',
      argument: '[query]',
      summary: "Search every agent's past sessions and take one over",
      run: (context, query) => context.finder.open(query),
    },
  ],
  select(state) {
    const panel = shownFinder(state);
    const { size, view, dialogs } = state;
    return (
      panel && { panel, size, session: view.info, hints: finderHints(state), hasQuestion: dialogs.length > 0 }
    );
  },
  draw: finderView,
});

function finderView({ panel, size, session, hints, hasQuestion }: Props, { width, now }: Space): Drawing {
  const { query, hits = [], selected, indexing, handOff } = panel;
  const layout = finderLayout(size, panel, hints);
  const label = `${INDENT}Find sessions: `;
  const field = fieldView(query, {
    width,
    maxRows: 1,
    label,
    placeholder: 'words from any conversation, or file:path',
  });

  const list = filled(listRows(session, panel, layout.list, now), layout.list);
  const shown = hits.length > 0 && panel.preview ? previewRows(panel.preview, layout.preview) : [];
  const preview = filled(shown, layout.preview);
  const body = layout.sideBySide
    ? list.map((row, at) => pad(row, layout.list.columns) + GUTTER + preview[at])
    : [...list, ...preview];

  const waits = hasQuestion ? theme.warning('A question is waiting') : '';
  const position =
    hits.length > 0 ? theme.dim(`${selected + 1}/${hits.length}${panel.hasMore ? '+' : ''}`) : '';
  return stack(
    [labelledRule(waits, indexing ? progressBar(indexing) : '', width)],
    handOff ? field.rows : field,
    [labelledRule(filtersOf(panel), position, width)],
    body,
    layout.footer,
  );
}

function listRows(session: Props['session'], panel: FinderState, area: Size, now: number): string[] {
  if (panel.handOff) return handOffRows(panel.handOff, area);
  return panel.hits?.length ? hitRows(session, panel, area, now) : emptyRows(panel, area.columns);
}

function handOffRows({ hit, agents, selected }: NonNullable<FinderState['handOff']>, area: Size): string[] {
  const title = oneLine(hit.title, Math.max(10, area.columns - 18)) || 'Untitled';
  const heading = [
    ...(hit.resumable ? [] : [INDENT + theme.warning(`${oneLine(hit.agent)} deleted this transcript.`)]),
    INDENT + theme.bold(`Continue "${title}" in`),
  ];
  const choices = scrolled(agents, selected, area.rows - heading.length).map(({ entry, isSelected }) => {
    const detail = entry === 'baton' ? 'imports the conversation' : 'starts from a brief';
    return listRow(pad(entry, 10), isSelected) + theme.dim(detail);
  });
  return [
    ...heading,
    ...(agents.length > 0 ? choices : [INDENT + theme.dim('No other agent is installed.')]),
  ];
}

function filtersOf(panel: FinderState): string {
  const { agent, workspace } = panel;
  const agents = agent ? theme.accent(agent) : theme.dim('all agents');
  const folders = workspace ? theme.accent('this folder') : theme.dim('all folders');
  const file = searchOf(panel).file ? [theme.accent('by file')] : [];
  return [agents, folders, ...file].join(theme.dim(' · '));
}

function filled(rows: string[], area: Size): string[] {
  return Array.from({ length: area.rows }, (_, at) => fit(rows[at] ?? '', area.columns));
}

function progressBar({ done, total }: IndexProgress): string {
  if (total === 0) return theme.dim('indexing');
  const cells = Math.min(BAR_CELLS, Math.floor((BAR_CELLS * done) / total));
  const bar = theme.accent('█'.repeat(cells)) + theme.dim('░'.repeat(BAR_CELLS - cells));
  return `${theme.dim('indexing')} ${bar} ${theme.dim(`${done}/${total}`)}`;
}

/** Why the list is empty, and what to try. */
function emptyRows(panel: FinderState, width: number): string[] {
  return indent(wrap(whyEmpty(panel), width - INDENT.length));
}

function whyEmpty(panel: FinderState): string {
  const { hits, indexing, agent, workspace, searchFailure } = panel;
  const { text, file } = searchOf(panel);
  if (searchFailure) return 'The search failed.';
  if (!hits || indexing) return theme.dim('Searching…');
  const hasQuery = text.trim() !== '';
  if (!hasQuery && !file && !agent && !workspace)
    return `No past sessions were found.\n${theme.dim('Sessions appear here once you have talked to baton or another agent.')}`;
  const subject = ['No', agent, 'session', workspace && 'in this folder'].filter(Boolean).join(' ');
  const advice = [
    hasQuery && 'Try fewer or other words.',
    file && 'Try the name of the file alone, or its folder.',
    agent && 'Tab goes to the next agent.',
    workspace && 'Shift+Tab searches all folders.',
  ];
  const lack = hasQuery ? ' matches' : file ? ` changed or read ${oneLine(file)}` : '';
  return `${subject}${lack}.\n${theme.dim(advice.filter(Boolean).join(' '))}`;
}
