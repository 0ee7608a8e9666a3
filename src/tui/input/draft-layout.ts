import { TAB } from '../text/cells.ts';
import { widthOf } from '../text/layout.ts';
import { rowsAround } from './draft-rows.ts';
import type { Draft } from './draft.ts';

export interface DraftLayout {
  rows: string[];
  /** In cells and rows, from the start of the first row shown. */
  cursor: { x: number; y: number };
}

/** At most `maxRows` wrapped rows of the draft, with the cursor's row as near their middle as the text allows. */
export function layOutDraft({ text, cursor }: Draft, width: number, maxRows: number): DraftLayout {
  const height = Math.max(1, maxRows);
  const { rows, index } = rowsAround(text, cursor, width, height);
  const top = Math.max(0, Math.min(index - Math.floor(height / 2), rows.length - height));
  return {
    rows: rows.slice(top, top + height).map((row) => text.slice(row.start, row.end).replaceAll('\t', TAB)),
    cursor: { x: widthOf(text.slice(rows[index]?.start, cursor)), y: index - top },
  };
}
