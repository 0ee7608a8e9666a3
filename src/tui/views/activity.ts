import { oneLine } from '../../protocol/text.ts';
import { activeWork, canBackground, isComposing } from '../state/selectors.ts';
import type { RunningTool, State } from '../state/store.ts';
import { isBusy } from '../state/team.ts';
import { INDENT, outputLines } from '../text/layout.ts';
import { glyphs, theme } from '../theme.ts';
import { dottedWithin, firstRows, lastRows } from './rows.ts';
import { duration } from './time.ts';

const SPINNER_MS = 120;
const MAX_TAIL_ROWS = 4;

/** How often the live region changes by itself. Never, with nothing to wait for. */
export function tickInterval(state: State): number | undefined {
  if (isSpinning(state)) return SPINNER_MS;
  const isCounting =
    activeWork(state).length > 0 ||
    state.team?.members.some(isBusy) ||
    state.inbox.some(({ dueAt }) => dueAt !== undefined);
  return isCounting ? 1000 : undefined;
}

function isSpinning(state: State): boolean {
  return state.status.state === 'working' && state.dialogs.length === 0;
}

/** One row that says what the run is doing, and how to stop it. */
export function progressRows(state: State, now: number): string[] {
  if (!isSpinning(state)) return [];
  const spinner = glyphs.spinner[Math.floor(now / SPINNER_MS) % glyphs.spinner.length] ?? '';
  const parts = [
    oneLine(state.status.detail ?? (state.thinking ? 'thinking' : 'working')),
    duration(now - state.workingSince),
    // Elsewhere Esc only goes back.
    isComposing(state) && state.picked === undefined && 'esc to interrupt',
    canBackground(state) && 'ctrl+b to background',
  ];
  const text = dottedWithin(state.size.columns - 2 * INDENT.length, parts, parts.slice(1).toReversed());
  return [`${INDENT}${theme.accent(spinner)} ${theme.dim(text)}`];
}

/** Each running call, with an equal share of the spare rows for the end of its output. */
export function toolRows({ tools, size }: State, limit: number): string[] {
  const tailRows = Math.min(MAX_TAIL_ROWS, Math.floor(limit / tools.length) - 1);
  const rows = tools.flatMap((tool) => [
    `${INDENT}${theme.accent(glyphs.unchecked)} ${theme.bold(oneLine(tool.call.name))} ${oneLine(tool.call.title, size.columns)}`,
    ...outputRows(tool, tailRows, size.columns),
  ]);
  return firstRows(rows, limit);
}

function outputRows({ tail }: RunningTool, limit: number, width: number): string[] {
  if (tail.trim() === '') return [];
  return lastRows(outputLines(tail.trimEnd()), limit).map(
    (line) => INDENT + INDENT + theme.dim(line.slice(0, width).replaceAll('\t', '  ')),
  );
}
