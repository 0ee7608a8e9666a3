import { visible } from '../../system/text.ts';
import { theme } from '../theme.ts';
import { rowStarts } from './cells.ts';
import { INDENT } from './layout.ts';

const SPELT_OUT = /⟨[A-Z\d+]{2,8}⟩/g;

/**
 * One line that is up for approval, as rows from which each of its characters can be read. Every row starts with a
 * margin of two cells, where `↳` tells a wrapped row from a new line. A space after the mark is one in the text.
 */
export function verbatimRows(line: string, width: number, margin = INDENT): string[] {
  const text = visible(line).replaceAll('\t', '⇥   ');
  // A cell is kept for the space that may hang past the end of a row.
  const starts = rowStarts(text, Math.max(1, width - INDENT.length - 1));
  if (starts.length > 1 && starts.at(-1) === text.length) starts.pop();
  return starts.map((start, index) => {
    const end = starts[index + 1];
    const row = end === undefined ? text.slice(start) : text.slice(start, end).replace(/ $/, '');
    const mark = index === 0 ? margin : theme.dim(text[start - 1] === ' ' ? '↳ ' : ' ↳');
    // After a backslash, a space at the end decides whether the next line is a command of its own.
    const words = row.trimEnd();
    return mark + words.replace(SPELT_OUT, theme.inverse) + theme.dim('␣'.repeat(row.length - words.length));
  });
}
