import { inert, plural } from '../../system/text.ts';
import { glyphs, theme, type Style } from '../theme.ts';
import { changedWords, type Span } from './changed-words.ts';
import { fit, hang, wrap } from './layout.ts';
import { verbatimText, verbatimRows } from './verbatim.ts';

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const STYLES: Record<string, Style> = { '+': theme.success, '-': theme.error };
/** Comparing more lines word by word would hold up the keys. */
const MAX_COMPARED = 1000;

type DiffLine = { sign: string; number: number; text: string } | { note: string };

/** Unified hunks as numbered, coloured rows with no margin. Past `maxRows`, one more row says how many lines are left out. */
export function renderDiff(diff: string, width: number, maxRows = Infinity): string[] {
  const { lines, digits } = numbered(diff);
  const rows: string[] = [];
  for (const [index, line] of lines.entries()) {
    for (const row of renderLine(line, digits, width, maxRows * width * 2)) {
      if (rows.length >= maxRows) {
        return [
          ...rows,
          theme.dim(fit(`${glyphs.ellipsis} ${plural(lines.length - index, 'more line')}`, width)),
        ];
      }
      rows.push(row);
    }
  }
  return rows;
}

/** The rows of `renderDiff`, a line at a time. */
export function* diffInPieces(diff: string, width: number): Generator<string[]> {
  const { lines, digits } = numbered(diff);
  for (const line of lines) yield renderLine(line, digits, width);
}

/** A diff that is up for approval, with every character shown and the changed words highlighted. */
export function verbatimDiff(diff: string, width: number): string[] {
  const { lines, digits } = numbered(diff);
  const changes = changesIn(lines);
  return lines.flatMap((line) => {
    if ('note' in line) return verbatimRows(line.note, width, '').map(theme.dim);
    const rows = verbatimRows(line.text, width - digits - 1, `${line.sign} `, changes.get(line));
    return hang(rows.map(STYLES[line.sign] ?? theme.dim), numberOf(line, digits));
  });
}

/** Compares each run of removed lines, in order, with the added lines that follow it. */
function changesIn(lines: DiffLine[]): Map<DiffLine, Span[]> {
  const changes = new Map<DiffLine, Span[]>();
  let unpaired: Extract<DiffLine, { text: string }>[] = [];
  let lastSign = ' ';
  for (const line of lines) {
    if ('note' in line) continue;
    if (line.sign !== '+' && lastSign !== '-') unpaired = [];
    lastSign = line.sign;
    if (line.sign === ' ') unpaired = [];
    if (line.sign === '-') unpaired.push(line);
    const old = line.sign === '+' && changes.size < MAX_COMPARED && unpaired.shift();
    if (!old) continue;
    const { removed, added } = changedWords(verbatimText(old.text), verbatimText(line.text));
    changes.set(old, removed).set(line, added);
  }
  return changes;
}

function numbered(diff: string): { lines: DiffLine[]; digits: number } {
  const lines = parse(diff);
  const highest = lines.reduce((most, line) => ('number' in line ? Math.max(most, line.number) : most), 0);
  return { lines, digits: String(highest).length };
}

function numberOf({ number }: { number: number }, digits: number): string {
  return `${theme.dim(String(number).padStart(digits))} `;
}

/** Only the first `reach` characters are laid out. */
function renderLine(line: DiffLine, digits: number, width: number, reach = Infinity): string[] {
  const text = inert(('note' in line ? line.note : line.text).slice(0, reach));
  if ('note' in line) return wrap(theme.dim(text === glyphs.gap ? text.padStart(digits) : text), width);
  const style = STYLES[line.sign] ?? theme.dim;
  const gutter = `${numberOf(line, digits)}${STYLES[line.sign]?.(line.sign) ?? ' '} `;
  return hang(wrap(style(text), width - digits - 3), gutter);
}

/** Forgiving, since a diff may have been clipped: whatever is not part of a hunk is shown as a note. */
function parse(diff: string): DiffLine[] {
  const lines: DiffLine[] = [];
  const old = { next: 0, left: 0 };
  const now = { next: 0, left: 0 };
  for (const text of diff.replace(/\n$/, '').split('\n')) {
    const hunk = HUNK.exec(text);
    const sign = text[0] ?? ' ';
    if (hunk) {
      if ('number' in (lines.at(-1) ?? {})) lines.push({ note: glyphs.gap });
      Object.assign(old, { next: Number(hunk[1]), left: Number(hunk[2] ?? 1) });
      Object.assign(now, { next: Number(hunk[3]), left: Number(hunk[4] ?? 1) });
    } else if (old.left + now.left > 0 && ' +-'.includes(sign)) {
      lines.push({ sign, number: sign === '-' ? old.next : now.next, text: text.slice(1) });
      for (const side of sign === ' ' ? [old, now] : [sign === '-' ? old : now]) {
        side.next += 1;
        side.left -= 1;
      }
    } else if (text !== '') lines.push({ note: text });
  }
  return lines;
}
