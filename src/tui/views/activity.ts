import type { Status } from '../../protocol/event.ts';
import { oneLine } from '../../system/text.ts';
import { activeWork, canBackground, isComposing } from '../state/selectors.ts';
import type { RunningTool, State } from '../state/store.ts';
import { isBusy } from '../state/team.ts';
import { INDENT, outputLines } from '../text/layout.ts';
import { glyphs, theme } from '../theme.ts';
import { dottedWithin, firstRows, lastRows } from './rows.ts';
import { duration } from './time.ts';

const SPINNER_MS = 120;
const MAX_TAIL_ROWS = 4;
const MIN_REASON = 20;
const INTERRUPT = 'esc to interrupt';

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
  const width = state.size.columns - 2 * INDENT.length;
  const { detail, retry } = state.status;
  const parts = [
    retry
      ? countdown(retry, now, width - ` · ${INTERRUPT}`.length)
      : oneLine(detail ?? (state.thinking ? 'thinking' : 'working')),
    !retry && duration(now - state.workingSince),
    // Elsewhere Esc only goes back.
    isComposing(state) && state.picked === undefined && INTERRUPT,
    canBackground(state) && 'ctrl+b to background',
  ];
  const text = dottedWithin(width, parts, parts.slice(1).toReversed());
  return [`${INDENT}${theme.accent(spinner)} ${theme.dim(text)}`];
}

/** A long reason is cut, so that the time left and the way out still show. */
function countdown(
  { reason, attempt, attempts, at }: NonNullable<Status['retry']>,
  now: number,
  width: number,
): string {
  const count = attempts === undefined ? '' : ` ${attempt} of ${attempts - 1}`;
  const when =
    at > now ? `retry${count} in ${duration(Math.ceil((at - now) / 1000) * 1000)}` : `retrying${count}`;
  return `${oneLine(reason, Math.max(MIN_REASON, width - ` · ${when}`.length))} · ${when}`;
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
