import { type StoredItem, textOf } from '../stored-item.ts';
import { isLookUp } from './echoes.ts';
import { fold, Matcher, type MatchSpan } from './matcher.ts';
import type { Query } from './query.ts';

/** More matches than this in one message no longer move its score. */
const MAX_COUNT = 12;
/** How much `retries` counts in a search for `retry`. */
const INFLECTED = 0.7;
/** The distance in characters at which two words are half as near as adjacent ones. */
const NEAR = 12;
const LITERAL = 1.2;
/** How much a turn counts that searches for sessions or reports on them. */
const LOOK_UP = 0.3;
/** How much a turn counts that has the words only in the text of its edits. */
const EDITED = 0.4;

/** A message that has some of the terms. */
export interface Match {
  /** Its position in the passage. */
  index: number;
  length: number;
  /** For each term. */
  counts: number[];
  /** Each term found, paired with the one before it in the query. */
  pairs: [first: number, second: number, nearness: number][];
  weight: number;
}

export interface Passage {
  items: StoredItem[];
  /** Of its text. */
  length: number;
  matches: Match[];
}

/** Finds a query's terms in the messages of a passage. What they are worth is for the ranking to say. */
export class PassageReader {
  readonly matchers: Matcher[];
  readonly #literal: string;

  constructor({ terms, literal }: Query) {
    this.matchers = terms.map((term) => new Matcher(term));
    this.#literal = fold(literal);
  }

  read(items: StoredItem[]): Passage {
    const matches: Match[] = [];
    let length = 0;
    for (let index = 0; index < items.length; index++) {
      const item = items[index];
      if (!item) continue;
      const text = searchedText(item);
      length += text.length;
      const spans = this.matchers.map((matcher) => matcher.spans(text, MAX_COUNT));
      if (spans.every((found) => found.length === 0)) continue;

      const reply = item.type === 'user' ? items[index + 1] : undefined;
      const looksUp = isLookUp(item) || (reply !== undefined && isLookUp(reply));
      const saidLength = text.length - (item.editNames?.length ?? 0);
      const onlyEdited = spans.every(([first]) => !first || first[0] >= saidLength);
      matches.push({
        index,
        length: onlyEdited ? text.length : saidLength,
        counts: this.matchers.map((matcher, term) => countOf(matcher, text, spans[term] ?? [])),
        pairs: pairsOf(spans),
        weight: (looksUp ? LOOK_UP : onlyEdited ? EDITED : 1) * (text.includes(this.#literal) ? LITERAL : 1),
      });
    }
    return { items, length, matches };
  }
}

function searchedText(item: StoredItem): string {
  const text = textOf(item);
  // Most text is ASCII, and this is the quickest way to tell.
  return Buffer.byteLength(text) === text.length ? text.toLowerCase() : fold(text.normalize());
}

function countOf(matcher: Matcher, text: string, spans: MatchSpan[]): number {
  let count = 0;
  for (const span of spans) count += matcher.isInflected(text, span) ? INFLECTED : 1;
  return count;
}

function pairsOf(spans: MatchSpan[][]): Match['pairs'] {
  const pairs: Match['pairs'] = [];
  let before = -1;
  spans.forEach((found, term) => {
    if (found.length === 0) return;
    if (before >= 0) pairs.push([before, term, NEAR / (NEAR + gap(spans[before] ?? [], found))]);
    before = term;
  });
  return pairs;
}

function gap(some: MatchSpan[], others: MatchSpan[]): number {
  let least = Infinity;
  for (const a of some)
    for (const b of others) least = Math.min(least, Math.max(0, a[0] - b[1], b[0] - a[1]));
  return least;
}
