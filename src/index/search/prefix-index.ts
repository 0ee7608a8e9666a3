// The prefix index (the SQL table `cues`) holds a passage's word starts and repeated words.
// The `words` table could find those only by reading every position.

import { isLetter } from '../words.ts';

/** A word's first two letters are kept, and its first three. */
export const START_LENGTH = 3;
/** A word gets a token for the highest of these that its count in a passage reaches. */
export const REPEATS = [4, 16, 64];

/** The tokenizer takes these private-use characters for letters, and no text has them. */
const JOINT = '\ue003';
const TIMES = '\ue004';
const SPACE = 32;

/** Counts by a hash of the word, so that counting makes no strings. A rare clash only skews the ranking. */
const counts = new Uint16Array(2 ** 17);
/** A bit for each ASCII start that has been seen. */
const starts = new Uint8Array(2 ** (7 * START_LENGTH - 3));

/** The start of a word that punctuation joins to the one before it, as in `src/ca`. */
export function jointToken(before: string, start: string): string {
  return before + JOINT + start;
}

export function repeatToken(word: string, times: number): string {
  return word + TIMES + times;
}

/** The prefix tokens of a searchable text, each once. */
export function prefixTokensOf(text: string): string {
  const tokens = new Set<string>();
  const repeats = new Map<number, string>();
  counts.fill(0);
  starts.fill(0);
  /** Where the word before began and ended, unless a space has come since. */
  let before = -1;
  let beforeEnd = 0;
  for (let at = 0; at < text.length; at++) {
    let code = text.charCodeAt(at);
    if (code <= SPACE) before = -1;
    if (!isLetter(code)) continue;

    const from = at;
    let hash = 0;
    /** Seven bits for each ASCII letter so far, or -1 after any other. It spares a string for a repeat. */
    let packed = 0;
    do {
      hash = Math.imul(hash ^ (code | SPACE), 0x9e3779b1);
      if (++at - from <= START_LENGTH) {
        packed = code > 127 || packed < 0 ? -1 : (packed << 7) | code;
        if (at - from > 1 && (packed < 0 || isNewStart(packed))) tokens.add(text.slice(from, at));
        if (before >= 0) tokens.add(jointToken(text.slice(before, beforeEnd), text.slice(from, at)));
      }
    } while (at < text.length && isLetter((code = text.charCodeAt(at))));

    const slot = hash >>> 15;
    const count = (counts[slot] = (counts[slot] ?? 0) + 1);
    if (count % 4 === 0 && REPEATS.includes(count))
      repeats.set(slot, repeatToken(text.slice(from, at), count));
    before = from;
    beforeEnd = at--;
  }
  return [...tokens, ...repeats.values()].join(' ');
}

function isNewStart(packed: number): boolean {
  const seen = starts[packed >> 3] ?? 0;
  starts[packed >> 3] = seen | (1 << (packed & 7));
  return starts[packed >> 3] !== seen;
}
