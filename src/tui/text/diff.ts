import { inert, plural } from '../../protocol/text.ts';
import { glyphs, theme, type Style } from '../theme.ts';
import { fit, hang, wrap } from './layout.ts';

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const STYLES: Record<string, Style> = { '+': theme.success, '-': theme.error };

type Line = { sign: string; number: number; text: string } | { note: string };

/**
 * Unified hunks as numbered, coloured rows with no margin. Long lines wrap, since a diff may be up for approval.
 * Past `maxRows`, one more row says how many lines are left out.
 */
export function renderDiff(diff: string, width: number, maxRows = Infinity): string[] {
  const lines = parse(diff);
  const highest = lines.reduce((most, line) => ('number' in line ? Math.max(most, line.number) : most), 0);
  const digits = String(highest).length;
  const rows: string[] = [];
  for (const [index, line] of lines.entries()) {
    for (const row of renderLine(line, digits, width)) {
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

function renderLine(line: Line, digits: number, width: number): string[] {
  if ('note' in line)
    return wrap(theme.dim(line.note === glyphs.gap ? line.note.padStart(digits) : line.note), width);
  const style = STYLES[line.sign] ?? theme.dim;
  const gutter = `${theme.dim(String(line.number).padStart(digits))} ${STYLES[line.sign]?.(line.sign) ?? ' '} `;
  return hang(wrap(style(line.text), width - digits - 3), gutter);
}

/** Forgiving, since a diff may have been clipped: whatever is not part of a hunk is shown as a note. */
function parse(diff: string): Line[] {
  const lines: Line[] = [];
  const old = { next: 0, left: 0 };
  const now = { next: 0, left: 0 };
  for (const text of diff.replace(/\n$/, '').split('\n').map(inert)) {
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
