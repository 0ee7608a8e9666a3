import { glyphs, theme } from '../theme.ts';
import { fit, hang, INDENT, widthOf } from './layout.ts';

/** In a wider row, the eye loses its way from the name to the numbers. */
export const MAX_TABLE_WIDTH = 110;

/** Below this width, notes take their short form. */
export const NARROW = 50;

export interface Point {
  x: number;
  y: number;
}

/** Rows ready to draw, and where the terminal's cursor belongs among them, if anywhere. */
export interface Drawing {
  rows: string[];
  cursor?: Point | undefined;
}

export function indent(rows: string[]): string[] {
  return hang(rows, INDENT);
}

export function stack(...parts: (Drawing | string[])[]): Drawing {
  const stacked: Drawing = { rows: [] };
  for (const part of parts) {
    const { rows, cursor }: Drawing = Array.isArray(part) ? { rows: part } : part;
    if (cursor) stacked.cursor = { x: cursor.x, y: cursor.y + stacked.rows.length };
    stacked.rows.push(...rows);
  }
  return stacked;
}

export function rule(width: number): string {
  return theme.dim(glyphs.rule.repeat(width));
}

/** A rule with a label near each end. Either may be empty, and the left one gives way. */
export function labelledRule(left: string, right: string, width: number): string {
  const end = right && ` ${right} ${rule(1)}`;
  const label = fit(left, width - widthOf(end) - 4);
  const start = label && `${rule(1)} ${label} `;
  return start + rule(Math.max(0, width - widthOf(start) - widthOf(end))) + end;
}

export function pad(text: string, width: number): string {
  return text + ' '.repeat(Math.max(0, width - widthOf(text)));
}

export function widest(texts: string[]): number {
  return texts.reduce((most, text) => Math.max(most, widthOf(text)), 0);
}

type DottedPart = string | false | undefined;

/** Joins the parts that are present with middle dots. */
export function dotted(...parts: DottedPart[]): string {
  return parts.filter(Boolean).join(' · ');
}

/** As `dotted`, but drops the `expendable` parts whole, in their order, until the rest fits. */
export function dottedWithin(width: number, parts: DottedPart[], expendable: DottedPart[]): string {
  let kept = parts;
  for (const dropped of expendable) {
    if (widthOf(dotted(...kept)) <= width) break;
    kept = kept.filter((part) => part !== dropped);
  }
  return dotted(...kept);
}

/** As `dotted`, on as many rows as it takes. It breaks between parts, never inside one. */
export function dottedRows(parts: string[], width: number): string[] {
  const rows: string[] = [];
  for (const part of parts) {
    const joined = dotted(rows.at(-1), part);
    if (widthOf(joined) <= width) rows.splice(-1, 1, joined);
    else rows.push(part);
  }
  return rows;
}

/** A row of key hints loses its small words first, then the arrows, then hints from before the way out. */
export function hintsWithin(width: number, hints: string): string {
  if (widthOf(hints) <= width) return hints;
  const parts = hints.replaceAll(/ (?:to|for) /g, ' ').split(' · ');
  const arrows = parts.filter((part) => part.startsWith('↑'));
  return dottedWithin(width, parts, [...arrows, ...parts.slice(0, -1).toReversed(), parts.at(-1)]);
}

/** At most `limit` rows, the last of them counting what was left out. */
export function firstRows(rows: string[], limit: number): string[] {
  if (rows.length <= limit) return rows;
  if (limit <= 1) return rows.slice(0, Math.max(0, limit));
  return [...rows.slice(0, limit - 1), theme.dim(`${INDENT}… ${rows.length - limit + 1} more`)];
}

export function lastRows(rows: string[], limit: number): string[] {
  return limit > 0 ? rows.slice(-limit) : [];
}

/** The part of a list that fits, scrolled to keep the selection in the middle. */
export function scrolled<Entry>(
  entries: Entry[],
  selected: number,
  limit: number,
): { entry: Entry; isSelected: boolean }[] {
  const count = Math.max(1, limit);
  const start = Math.max(0, Math.min(selected - Math.floor(count / 2), entries.length - count));
  return entries
    .slice(start, start + count)
    .map((entry, at) => ({ entry, isSelected: start + at === selected }));
}

/** The margin of a row, which points at it if it is selected. */
export function selectionMark(isSelected: boolean): string {
  return isSelected ? theme.accent(`${glyphs.prompt} `) : INDENT;
}

export function listRow(text: string, isSelected: boolean): string {
  return isSelected ? theme.accent(`${glyphs.prompt} ${text}`) : INDENT + text;
}

/** How each source was last laid out. Doing it again on every key would be slow. */
export class LayoutCache<Source extends object, Layout = string[]> {
  readonly #known = new WeakMap<Source, { width: number; layout: Layout }>();

  of(source: Source, width: number, layOut: () => Layout): Layout {
    const known = this.#known.get(source);
    if (known?.width === width) return known.layout;
    const layout = layOut();
    this.#known.set(source, { width, layout });
    return layout;
  }
}
