import type { Draft } from '../input/draft.ts';
import { layOutDraft } from '../input/draft-layout.ts';
import { hang, INDENT } from '../text/layout.ts';
import { glyphs, theme } from '../theme.ts';
import { type View } from './rows.ts';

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
): View {
  const { rows, cursor } = layOutDraft(draft, Math.max(INDENT.length, width - label.length), maxRows);
  const shown = draft.text === '' ? [theme.dim(placeholder)] : rows;
  return {
    rows: hang(shown, theme.accent(label)),
    cursor: { x: cursor.x + label.length, y: cursor.y },
  };
}
