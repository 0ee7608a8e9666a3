import { TAB } from '../text/cells.ts';
import { hang, INDENT, widthOf } from '../text/layout.ts';
import type { Drawing } from '../text/rows.ts';
import { glyphs, theme } from '../theme.ts';
import { rowsAround } from './draft-rows.ts';
import { type Draft, draftOf, editDraft, textOf } from './draft.ts';
import type { Key } from './keys.ts';

interface FieldOptions {
  width: number;
  maxRows: number;
  placeholder: string;
  label?: string;
}

/** Editable text behind a label, with the cursor in it. */
export function fieldView(
  draft: Draft,
  { width, maxRows, placeholder, label = `${glyphs.prompt} ` }: FieldOptions,
): Drawing {
  const { rows, cursor } = layOutDraft(draft, Math.max(INDENT.length, width - label.length), maxRows);
  const shown = draft.text === '' ? [theme.dim(placeholder)] : rows;
  return {
    rows: hang(shown, theme.accent(label)),
    cursor: { x: cursor.x + label.length, y: cursor.y },
  };
}

/** Edits a one-line field, where a line break becomes a space. */
export function editField(field: Draft, key: Key): Draft | undefined {
  const edited = editDraft(field, key);
  if (!edited || !textOf(edited).includes('\n')) return edited;
  return draftOf(textOf(edited).trimEnd().replaceAll('\n', ' '));
}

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

/** Puts refused text back ahead of what was typed since. */
export function prepended(text: string, draft: Draft, separator: string): Draft {
  return draftOf([text, textOf(draft)].filter(Boolean).join(separator));
}
