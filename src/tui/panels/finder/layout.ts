import { oneLine, plural } from '../../../system/text.ts';
import type { Size } from '../../state.ts';
import { INDENT, widthOf, wrap } from '../../text/layout.ts';
import { dottedRows, indent } from '../../text/rows.ts';
import { glyphs, theme } from '../../theme.ts';
import type { FinderState } from './state.ts';

const MAX_NOTE_ROWS = 3;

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
export function finderLayout({ columns, rows }: Size, panel: FinderState, hints: string): FinderLayout {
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

/** What went wrong, for under the results. */
function noteRows(panel: FinderState, width: number): string[] {
  const note = panel.searchFailure ?? panel.refreshFailure ?? skipped(panel);
  if (!note) return [];
  return indent(wrap(theme.warning(oneLine(note, 400)), width - INDENT.length)).slice(0, MAX_NOTE_ROWS);
}

function skipped({ brokenSources: [first, ...rest] }: FinderState): string | undefined {
  if (!first) return undefined;
  const source = first.source.replace(/^.+((?:\/[^/]+){3})$/, `${glyphs.ellipsis}$1`);
  const others = rest.length > 0 ? ` and ${plural(rest.length, 'other source')} (see baton index)` : '';
  return `Skipped ${source}${others}: ${first.reason}`;
}
