import type { WorkView } from '../../../protocol/event.ts';
import type { Item } from '../../../protocol/transcript.ts';
import { renderItem } from '../../text/item.ts';
import { INDENT, outputLines, wrap } from '../../text/layout.ts';
import { renderMarkdown } from '../../text/markdown.ts';
import { indent, LayoutCache } from '../../text/rows.ts';
import { selectedWork, type WorkSource } from './state.ts';

/** The gap, two rules, the heading, the message field, the keys, and the row that the window keeps free. */
const FRAME_ROWS = 7;
/** How much of an unfinished reply is laid out, which happens anew as it grows. */
const REPLY_REACH = 8192;

const itemLayouts = new LayoutCache<Item>();
const viewLayouts = new LayoutCache<WorkView>();

/** About half the window, since rows that the panel pushes into the scrollback do not come back when it closes. */
export function logHeight({ size }: WorkSource): number {
  return Math.max(1, Math.min(size.rows - FRAME_ROWS, Math.ceil(size.rows / 2)));
}

/** Every row of the selected agent's transcript, or of the selected job's log. */
export function logRows(state: WorkSource, view: WorkView): string[] {
  const width = state.size.columns;
  return viewLayouts.of(view, width, () =>
    selectedWork(state)?.kind === 'agent'
      ? transcriptRows(view, width)
      : indent(wrap(outputLines(view.text).join('\n').trimEnd(), width - INDENT.length)),
  );
}

function transcriptRows({ items, text }: WorkView, width: number): string[] {
  return [
    ...items.flatMap((item) => itemLayouts.of(item, width, () => renderItem(item, width))),
    ...renderMarkdown(text.slice(-REPLY_REACH).toWellFormed(), width),
  ];
}
