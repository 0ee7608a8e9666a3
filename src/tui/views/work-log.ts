import type { WorkView } from '../../protocol/event.ts';
import type { Item } from '../../protocol/transcript.ts';
import { selectedWork } from '../state/selectors.ts';
import type { State } from '../state/store.ts';
import { renderItem } from '../text/item.ts';
import { INDENT, outputLines, wrap } from '../text/layout.ts';
import { renderMarkdown } from '../text/markdown.ts';
import { indent } from './rows.ts';

/** The gap, two rules, the heading, the message field, the keys, and the row that the window keeps free. */
const FRAME_ROWS = 7;
/** How much of an unfinished reply is laid out, which happens anew as it grows. */
const REPLY_REACH = 8192;

type Layouts<Source extends object> = WeakMap<Source, { width: number; rows: string[] }>;
const itemLayouts: Layouts<Item> = new WeakMap();
const viewLayouts: Layouts<WorkView> = new WeakMap();

/** About half the window: whatever the panel pushes off the top stays there once it closes. */
export function logHeight({ size }: State): number {
  return Math.max(1, Math.min(size.rows - FRAME_ROWS, Math.ceil(size.rows / 2)));
}

/** Every row of the selected agent's transcript, or of the selected job's log. */
export function logRows(state: State, view: WorkView): string[] {
  const width = state.size.columns;
  return remembered(viewLayouts, view, width, () =>
    selectedWork(state)?.kind === 'agent'
      ? transcriptRows(view, width)
      : indent(wrap(outputLines(view.text).join('\n').trimEnd(), width - INDENT.length)),
  );
}

function transcriptRows({ items, text }: WorkView, width: number): string[] {
  return [
    ...items.flatMap((item) => remembered(itemLayouts, item, width, () => renderItem(item, width))),
    ...renderMarkdown(text.slice(-REPLY_REACH).toWellFormed(), width),
  ];
}

function remembered<Source extends object>(
  layouts: Layouts<Source>,
  source: Source,
  width: number,
  layOut: () => string[],
): string[] {
  const known = layouts.get(source);
  if (known?.width === width) return known.rows;
  const rows = layOut();
  layouts.set(source, { width, rows });
  return rows;
}
