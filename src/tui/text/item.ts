import { withImageLabels } from '../../protocol/images.ts';
import { clipMiddle, inert, oneLine } from '../../system/text.ts';
import type { Item, ItemOf } from '../../protocol/transcript.ts';
import { glyphs, theme } from '../theme.ts';
import { diffInPieces, renderDiff } from './diff.ts';
import { fit, hang, INDENT, outputLines, widthOf, wrap } from './layout.ts';
import { markdownInPieces } from './markdown-stream.ts';
import { renderMarkdown } from './markdown.ts';
import { toolLabel, toolSubject } from './tool-label.ts';

const DETAIL_INDENT = INDENT.repeat(2);
const USER_ROWS = 40;
const DIFF_ROWS = 20;
const OUTPUT_ROWS = 4;
/** The user runs a command in order to read it. */
const OWN_OUTPUT_ROWS = 40;
const REASON_ROWS = 2;
/** Only this much of the end of an output is looked at, however large it is. */
const OUTPUT_REACH = 8192;
/** Of a longer message, only the two ends are laid out. */
const USER_REACH = 40_000;
const TITLE_LIMIT = 1000;
/** How a command's output tells the model what the title tells the user. */
const ENDING_NOTE =
  /(?:^|\n)\[(?:Interrupted by the user\.|exit \d+|killed by \w+|Stopped after \d+s\..*)\]$/;

/** The key that opens the viewer, for the rows that fold something away. */
export const DETAILS_KEY = 'ctrl+s';

const TOOL_MARKS = {
  ok: theme.success(glyphs.ok),
  error: theme.error(glyphs.error),
  denied: theme.warning(glyphs.denied),
  interrupted: theme.warning(glyphs.interrupted),
};

/** The rows of one finished transcript item, with no blank row before or after. */
export function renderItem(item: Item, width: number): string[] {
  switch (item.type) {
    case 'user':
      return renderUser(withImageLabels(item), width);
    case 'assistant':
      return item.repeat ? [] : renderMarkdown(item.text, width);
    case 'tool':
      return [
        renderToolTitle(item, width),
        ...hang(renderToolDetail(item, width - DETAIL_INDENT.length), DETAIL_INDENT),
      ];
    case 'notice':
      return [fit(`${INDENT}${theme.accent(glyphs.notice)} ${oneLine(item.title, TITLE_LIMIT)}`, width)];
    case 'info':
      return renderInfo(item, width);
    case 'summary':
      return [fit(INDENT + theme.dim('Earlier messages were summarised to make room.'), width)];
  }
}

function renderUser(text: string, width: number): string[] {
  const room = width - INDENT.length;
  const isLong = text.length > USER_REACH;
  const safe = inert(clipMiddle(text, USER_REACH)).trimEnd();
  if (safe === '') return [];
  const rows = wrap(safe, room);
  const half = USER_ROWS / 2;
  const rest = isLong
    ? `${text.length.toLocaleString('en')} characters in all`
    : `${rows.length - USER_ROWS} more lines`;
  const gap = theme.dim(fit(`${glyphs.ellipsis} ${rest}`, room));
  const shown =
    rows.length > USER_ROWS + 1
      ? [...rows.slice(0, half).map(theme.bold), gap, ...rows.slice(-half).map(theme.bold)]
      : rows.map(theme.bold);
  return hang(shown, `${theme.accent(glyphs.prompt)} `);
}

/** Stands in for a reply's reasoning. */
export function reasoningRow(width: number): string {
  return fit(
    INDENT + theme.dim(`${glyphs.reasoning} Reasoned ${glyphs.separator} ${DETAILS_KEY} to read`),
    width,
  );
}

export function renderToolTitle({ name, title, status, metadata }: ItemOf<'tool'>, width: number): string {
  const goesOn = status === 'ok' && metadata?.stillWorking === true;
  // An interrupted run says so itself, once for all its calls.
  const needsWord = status === 'denied' || (status === 'interrupted' && Boolean(metadata?.byUser));
  const state = goesOn ? 'in the background' : needsWord && status;
  const stopped = state ? theme.dim(` ${glyphs.separator} ${state}`) : '';
  const call =
    `${theme.bold(toolLabel(name))} ${oneLine(toolSubject({ name, title }), TITLE_LIMIT)}`.trimEnd();
  const row = `${INDENT}${goesOn ? theme.accent(glyphs.unchecked) : TOOL_MARKS[status]} ${call}`;
  const room = width - widthOf(stopped);
  // A title ends with its outcome, which a long subject must not push off the row.
  const split = row.lastIndexOf(` ${glyphs.separator} `);
  if (split === -1 || widthOf(row) <= room) return fit(row, room) + stopped;
  const outcome = fit(row.slice(split), Math.floor(room / 2));
  return fit(row.slice(0, split), room - widthOf(outcome)) + outcome + stopped;
}

function renderToolDetail({ name, status, output, diff, metadata }: ItemOf<'tool'>, width: number): string[] {
  if (status === 'ok' && diff) return renderDiff(diff, width, DIFF_ROWS);
  // The title names the job, and the rest is advice for the model.
  if (name === 'bash' && metadata?.jobId) return [];
  if (name === 'bash' && status !== 'denied')
    return renderOutputEnd(
      status === 'ok' ? output : output.replace(ENDING_NOTE, ''),
      width,
      metadata?.byUser ? OWN_OUTPUT_ROWS : OUTPUT_ROWS,
    );
  if (status === 'ok' || status === 'interrupted') return [];
  const reason = oneLine(output, TITLE_LIMIT);
  if (reason === '') return [];
  const rows = wrap(reason, width);
  const overflow = rows.splice(REASON_ROWS - 1).join(' ');
  return [...rows, fit(overflow, width)].filter(Boolean).map(status === 'error' ? theme.error : theme.dim);
}

function renderOutputEnd(output: string, width: number, limit: number): string[] {
  const lines = outputLines(output.slice(-OUTPUT_REACH)).filter((line) => line.trim() !== '');
  const fold = `${glyphs.ellipsis} ${DETAILS_KEY} for more`;
  const shown = lines.length > limit + 1 ? [fold, ...lines.slice(-limit)] : lines;
  return shown.map((line) => theme.dim(fit(line, width)));
}

/** The rows of a long line of baton's own, such as what /diff prints, a little at a time. */
export function* infoInPieces(item: ItemOf<'info'>, width: number): Generator<string[]> {
  if (item.format === 'markdown') yield* markdownInPieces(item.text, width);
  else if (item.format !== 'diff') yield renderInfo(item, width);
  else for (const rows of diffInPieces(item.text, width - INDENT.length)) yield hang(rows, INDENT);
}

function renderInfo({ level, text, format }: ItemOf<'info'>, width: number): string[] {
  if (text.trim() === '') return [];
  if (format === 'markdown') return renderMarkdown(text, width);
  if (format === 'diff') return hang(renderDiff(text, width - INDENT.length), INDENT);
  const safe = inert(text).trimEnd();
  if (level === 'info') return hang(wrap(theme.dim(safe), width - INDENT.length), INDENT);
  const mark = level === 'error' ? TOOL_MARKS.error : theme.warning(glyphs.warning);
  return hang(wrap(safe, width - DETAIL_INDENT.length), `${INDENT}${mark} `);
}
