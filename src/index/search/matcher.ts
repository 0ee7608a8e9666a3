import { isLetter, SIGNS, UNSPACED } from '../words.ts';
import type { Term } from './query.ts';

const ACCENTED = /[\u00c0-\u024f\u1e00-\u1eff]/g;

export type MatchSpan = [start: number, end: number];

/** Removes case and accents without moving any character. */
export function fold(text: string): string {
  return text.replace(ACCENTED, (letter) => letter.normalize('NFD').charAt(0)).toLowerCase();
}

/** Finds a term in folded text, as the index did. */
export class Matcher {
  readonly #pattern: RegExp;
  readonly #open: boolean;
  readonly #forms: Set<string>;

  constructor({ words, open, forms }: Term) {
    const phrase = words.map(patternOf).join('[^\\p{L}\\p{N}]*?');
    const longestFirst = [phrase, ...forms].toSorted((a, b) => b.length - a.length);
    this.#pattern = new RegExp(longestFirst.join('|'), words.length > 1 ? 'gu' : 'g');
    this.#open = open;
    this.#forms = new Set(forms);
  }

  spans(folded: string, limit: number): MatchSpan[] {
    const spans: MatchSpan[] = [];
    const pattern = this.#pattern;
    pattern.lastIndex = 0;
    for (let match; spans.length < limit && (match = pattern.exec(folded));) {
      if (!isBoundary(folded, match.index)) continue;
      let end = pattern.lastIndex;
      if (this.#open) while (!isBoundary(folded, end)) end++;
      if (isBoundary(folded, end)) spans.push([match.index, end]);
    }
    return spans;
  }

  /** Whether a span holds another form of the word than the one typed. */
  isInflected(folded: string, span: MatchSpan): boolean {
    return this.#forms.has(folded.slice(...span));
  }
}

function patternOf(word: string): string {
  const sign = Object.keys(SIGNS).find((each) => SIGNS[each] === word);
  return sign?.replaceAll('+', '\\+') ?? fold(word);
}

function isBoundary(folded: string, at: number): boolean {
  return !joins(folded, at - 1) || !joins(folded, at);
}

function joins(text: string, at: number): boolean {
  const code = text.charCodeAt(at);
  return isLetter(code) && (code < 128 || !UNSPACED.test(text.charAt(at)));
}
