import { diffWordsWithSpace } from 'diff/lib/diff/word.js';

/** From one offset in a line up to another. */
export type Span = [start: number, end: number];

/** Lines that are longer, or further apart, are slow to compare and gain nothing from it. */
const MAX_LENGTH = 1000;
const MAX_EDITS = 24;

/** Where a line and the one that replaces it differ. Nowhere, if they share no word. */
export function changedWords(before: string, after: string): { removed: Span[]; added: Span[] } {
  const spans = { removed: [] as Span[], added: [] as Span[] };
  if (Math.max(before.length, after.length) > MAX_LENGTH) return spans;
  const parts = diffWordsWithSpace(before, after, { maxEditLength: MAX_EDITS }) ?? [];
  if (!parts.some(({ added, removed, value }) => !added && !removed && /[\p{L}\p{N}]/u.test(value)))
    return spans;
  let [old, now] = [0, 0];
  for (const { added, removed, value } of parts) {
    if (removed) spans.removed.push([old, old + value.length]);
    if (added) spans.added.push([now, now + value.length]);
    if (!added) old += value.length;
    if (!removed) now += value.length;
  }
  return spans;
}
