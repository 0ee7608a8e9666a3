import { inert } from '../../system/text.ts';
import { glyphs } from '../theme.ts';
import { advance, rowStarts, TAB } from './cells.ts';
import { sealLinks } from './hyperlink.ts';

const PRINTABLE_ASCII = /^[ -~]*$/;
// oxlint-disable-next-line no-control-regex
const STYLE_CODE = /\x1b\[(\d*)[\d;]*m/g;

/** The cells that one line takes on screen. Style codes take none. */
export function widthOf(text: string): number {
  return PRINTABLE_ASCII.test(text) ? text.length : advance(text, 0, Infinity).cells;
}

/** Rows of at most `width` cells, broken at spaces where possible. Each row opens and closes its own styles. */
export function wrap(text: string, width: number): string[] {
  const room = Math.max(1, width);
  const lines = text.replaceAll('\t', TAB).split('\n');
  const rows = lines.flatMap((line) => wrapLine(line, room));
  return rows.length > 1 && text.includes('\x1b') ? sealStyles(rows) : rows;
}

/** One row of at most `width` cells, ending in an ellipsis if anything was cut. */
export function fit(text: string, width: number): string {
  if (width < 1) return '';
  const line = text.replaceAll('\t', TAB).replaceAll('\n', ' ');
  if (advance(line, 0, width).end === line.length) return line;
  return sealStyles([line.slice(0, advance(line, 0, width - 1).end) + glyphs.ellipsis]).join('');
}

/** Puts `first` before the first row and `rest`, by default as many spaces, before the others. */
export function hang(rows: string[], first: string, rest = ' '.repeat(widthOf(first))): string[] {
  return rows.map((row, index) => {
    const prefix = index === 0 ? first : rest;
    return row === '' ? prefix.trimEnd() : prefix + row;
  });
}

/** The groups one after another, with a blank row between them. */
export function spaced(groups: string[][]): string[] {
  return groups.flatMap((rows, index) => (index === 0 ? rows : ['', ...rows]));
}

/** A command's output as a terminal would leave it: a progress bar redraws its line after a carriage return. */
export function outputLines(output: string): string[] {
  return output
    .toWellFormed()
    .split('\n')
    .map((line) => inert(line.trimEnd().split('\r').at(-1) ?? ''));
}

/** The margin of everything in the transcript but the user's prompt sign. */
export const INDENT = '  ';

function wrapLine(line: string, width: number): string[] {
  if (line.length <= width && PRINTABLE_ASCII.test(line)) return [line];
  const starts = rowStarts(line, width);
  if (starts.length === 1) return [line];
  const rows = starts.map((start, index) => line.slice(start, starts[index + 1]).replace(/ $/, ''));
  const last = rows.pop() ?? '';
  // A hanging space can leave a last row with nothing but style codes.
  rows.push(widthOf(last) === 0 ? (rows.pop() ?? '') + last : last);
  return rows;
}

function closerOf(code: number): number {
  if (code <= 2) return 22;
  if (code <= 9) return code + 20;
  return code <= 38 || (code >= 90 && code <= 97) ? 39 : 49;
}

function sealStyles(rows: string[]): string[] {
  const open = new Map<string, number>();
  return sealLinks(rows).map((row) => {
    const reopened = [...open.keys()].join('');
    for (const [sequence, digits] of row.matchAll(STYLE_CODE)) {
      const code = Number(digits);
      const closes = code === 0 || code === 39 || code === 49 || (code >= 22 && code <= 29);
      if (!closes) open.set(sequence, closerOf(code));
      else for (const [opener, closer] of open) if (code === 0 || code === closer) open.delete(opener);
    }
    return row && reopened + row + [...open.values()].map((code) => `\x1b[${code}m`).join('');
  });
}
