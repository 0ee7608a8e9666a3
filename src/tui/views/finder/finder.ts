import { oneLine } from '../../../system/text.ts';
import { finderHints } from '../../controls/finder-keys.ts';
import type { FinderPanel } from '../../state/finder.ts';
import type { Size, State } from '../../state/store.ts';
import { fit, INDENT } from '../../text/layout.ts';
import { theme } from '../../theme.ts';
import { fieldView } from '../field.ts';
import { labelledRule, listRow, pad, scrolled, stack, type View } from '../rows.ts';
import { hitRows } from './hits.ts';
import { finderLayout, GUTTER } from './layout.ts';
import { emptyRows, progressBar } from './notes.ts';
import { previewRows } from './preview.ts';

export function finderView(state: State, panel: FinderPanel, now: number): View {
  const width = state.size.columns;
  const { query, hits = [], selected, indexing, handOff } = panel;
  const layout = finderLayout(state.size, panel, finderHints(state));
  const label = `${INDENT}Find sessions: `;
  const field = fieldView(query, { width, maxRows: 1, label, placeholder: 'words from any conversation' });

  const list = filled(listRows(state, panel, layout.list, now), layout.list);
  const shown = hits.length > 0 && panel.preview ? previewRows(panel.preview, layout.preview) : [];
  const preview = filled(shown, layout.preview);
  const body = layout.sideBySide
    ? list.map((row, at) => pad(row, layout.list.columns) + GUTTER + preview[at])
    : [...list, ...preview];

  const waits = state.dialogs.length > 0 ? theme.warning('A question is waiting') : '';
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

function listRows(state: State, panel: FinderPanel, area: Size, now: number): string[] {
  if (panel.handOff) return handOffRows(panel.handOff, area);
  return panel.hits?.length ? hitRows(state, panel, area, now) : emptyRows(panel, area.columns);
}

function handOffRows({ hit, agents, selected }: NonNullable<FinderPanel['handOff']>, area: Size): string[] {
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

function filtersOf({ agent, workspace }: FinderPanel): string {
  const agents = agent ? theme.accent(agent) : theme.dim('all agents');
  return agents + theme.dim(' · ') + (workspace ? theme.accent('this folder') : theme.dim('all folders'));
}

function filled(rows: string[], area: Size): string[] {
  return Array.from({ length: area.rows }, (_, at) => fit(rows[at] ?? '', area.columns));
}
