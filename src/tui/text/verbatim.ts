import { visible } from '../../system/text.ts';
import { theme } from '../theme.ts';
import { rowStarts } from './cells.ts';
import type { Span } from './changed-words.ts';
import { INDENT } from './layout.ts';

const ESCAPED_CHARACTER = /⟨[A-Z\d+]{2,8}⟩/g;

export function verbatimText(line: string): string {
  return visible(line).replaceAll('\t', '⇥   ');
}

/**
 * One line that is up for approval, as rows from which each of its characters can be read. Every row starts with a
 * margin of two cells, where `↳` tells a wrapped row from a new line. A space after the mark is one in the text.
 * `changed` are the parts of `verbatimText(line)` to highlight.
 */
export function verbatimRows(line: string, width: number, margin = INDENT, changed: Span[] = []): string[] {
  const text = verbatimText(line);
  // A cell is kept for the space that may hang past the end of a row.
  const starts = rowStarts(text, Math.max(1, width - INDENT.length - 1));
  if (starts.length > 1 && starts.at(-1) === text.length) starts.pop();
  return starts.map((start, index) => {
    const end = starts[index + 1];
    const row = end === undefined ? text.slice(start) : text.slice(start, end).replace(/ $/, '');
    const mark = index === 0 ? margin : theme.dim(text[start - 1] === ' ' ? '↳ ' : ' ↳');
    // After a backslash, a space at the end decides whether the next line is a command of its own.
    const words = row.trimEnd();
    return (
      mark +
      highlighted(words, start, changed).replace(ESCAPED_CHARACTER, theme.inverse) +
      theme.dim('␣'.repeat(row.length - words.length))
    );
  });
}

function highlighted(row: string, offset: number, spans: Span[]): string {
  let done = 0;
  let styled = '';
  for (const [start, end] of spans) {
    const from = Math.max(0, start - offset);
    const to = Math.max(0, end - offset);
    styled += row.slice(done, from) + theme.inverse(row.slice(from, to));
    done = to;
  }
  return styled + row.slice(done);
}
