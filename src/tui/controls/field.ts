import { type Draft, draftOf, editDraft, textOf } from '../input/draft.ts';
import type { Key } from '../input/keys.ts';

/** Edits a one-line field, where a line break becomes a space. */
export function editField(field: Draft, key: Key): Draft | undefined {
  const edited = editDraft(field, key);
  if (!edited || !textOf(edited).includes('\n')) return edited;
  return draftOf(textOf(edited).trimEnd().replaceAll('\n', ' '));
}
