import { IMAGE_LABEL } from '../../protocol/images.ts';

const MAX_INLINE_LINES = 8;
const MAX_INLINE_LENGTH = 1000;
const LABEL = /\[Pasted text #\d+, \d+ (?:lines|characters)\]/g;
const ANY_LABEL = new RegExp(`${LABEL.source}|(${IMAGE_LABEL.source})`, 'g');
/** Longer than any label. */
const REACH = 80;

/** The large pastes of a draft, by the label that stands for each in its text. */
export type Pastes = ReadonlyMap<string, string>;

export interface TextRange {
  start: number;
  end: number;
}

/** The label for `text`, if it is too large to show. */
export function labelFor(text: string, pastes: Pastes): string | undefined {
  const lines = text.trimEnd().split('\n').length;
  if (lines <= MAX_INLINE_LINES && text.length <= MAX_INLINE_LENGTH) return undefined;
  return `[Pasted text #${pastes.size + 1}, ${lines > 1 ? `${lines} lines` : `${text.length} characters`}]`;
}

/** One pass, so that a label inside a paste stays text. */
export function expandPastes(text: string, pastes: Pastes): string {
  return pastes.size === 0 ? text : text.replace(LABEL, (label) => pastes.get(label) ?? label);
}

/** The label that `at` is inside, or else `at` alone. A label is crossed and deleted whole. */
export function spanAround(text: string, at: number, pastes: Pastes): TextRange {
  const from = Math.max(0, at - REACH);
  for (const { 0: label, 1: image, index } of text.slice(from, at + REACH).matchAll(ANY_LABEL)) {
    const start = from + index;
    if ((image || pastes.has(label)) && start < at && at < start + label.length)
      return { start, end: start + label.length };
  }
  return { start: at, end: at };
}
