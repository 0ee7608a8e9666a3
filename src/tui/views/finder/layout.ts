import type { FinderPanel } from '../../state/finder.ts';
import type { Size } from '../../state/store.ts';
import { INDENT, widthOf } from '../../text/layout.ts';
import { glyphs, theme } from '../../theme.ts';
import { dottedRows, indent } from '../rows.ts';
import { noteRows } from './notes.ts';

export const ROWS_PER_HIT = 2;
export const GUTTER = theme.dim(` ${glyphs.bar} `);
/** The query between two rules. */
const HEADER_ROWS = 3;
const MAX_BODY_ROWS = 36;
const SIDE_BY_SIDE_COLUMNS = 140;
const MIN_PREVIEW_ROWS = 3;

export interface FinderLayout {
  list: Size;
  /** Its heading included. It has no rows in a very short window. */
  preview: Size;
  sideBySide: boolean;
  footer: string[];
}

/** The finder's height depends on the window alone, so that the query stays put while results change. */
export function finderLayout({ columns, rows }: Size, panel: FinderPanel, hints: string): FinderLayout {
  const keys = dottedRows(hints.split(' · '), columns - INDENT.length);
  const footer = [...noteRows(panel, columns), ...indent(keys.map(theme.dim))];
  const body = Math.max(ROWS_PER_HIT, Math.min(MAX_BODY_ROWS, rows - 1 - HEADER_ROWS) - footer.length);
  if (columns >= SIDE_BY_SIDE_COLUMNS) {
    const left = Math.floor(columns / 2);
    const preview = { columns: columns - left - widthOf(GUTTER), rows: body };
    return { list: { columns: left, rows: body }, preview, sideBySide: true, footer };
  }
  const share = ROWS_PER_HIT * Math.max(2, Math.round((body * 0.55) / ROWS_PER_HIT));
  const listRows = panel.handOff || body - share < MIN_PREVIEW_ROWS ? body : share;
  const preview = { columns, rows: body - listRows };
  return { list: { columns, rows: listRows }, preview, sideBySide: false, footer };
}
