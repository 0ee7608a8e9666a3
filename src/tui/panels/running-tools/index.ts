import type { SessionView } from '../../../protocol/session-view.ts';
import { oneLine } from '../../../system/text.ts';
import { definePanel } from '../../define-panel.tsx';
import { INDENT, outputLines } from '../../text/layout.ts';
import { firstRows, lastRows } from '../../text/rows.ts';
import { toolLabel, toolSubject } from '../../text/tool-label.ts';
import { glyphs, theme } from '../../theme.ts';

const MAX_TAIL_ROWS = 4;

type RunningTool = SessionView['calls'][number];

export const RunningTools = definePanel({
  select: ({ view: { calls } }) => calls.length > 0 && { calls },
  draw: ({ calls }, { width, spare }) => toolRows(calls, width, spare),
});

/** Each running call, with an equal share of the spare rows for the end of its output. */
function toolRows(tools: RunningTool[], width: number, limit: number): string[] {
  const tailRows = Math.min(MAX_TAIL_ROWS, Math.floor(limit / tools.length) - 1);
  const rows = tools.flatMap((tool) => [
    `${INDENT}${theme.accent(glyphs.unchecked)} ${theme.bold(toolLabel(tool.call.name))} ${oneLine(toolSubject(tool.call), width)}`,
    ...outputRows(tool, tailRows, width),
  ]);
  return firstRows(rows, limit);
}

function outputRows({ tail }: RunningTool, limit: number, width: number): string[] {
  if (tail.trim() === '') return [];
  return lastRows(outputLines(tail.trimEnd()), limit).map(
    (line) => INDENT + INDENT + theme.dim(line.slice(0, width).replaceAll('\t', '  ')),
  );
}
