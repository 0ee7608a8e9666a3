import { type StoredItem, textOf } from '../stored-item.ts';
import { isLookUp } from './echoes.ts';
import { fold, Matcher, type Span } from './matcher.ts';
import type { Query } from './query.ts';

/** BM25's k1 at its usual value. Its b is low, as long turns are seldom padding. */
const SATURATION = 1.2;
const LENGTH_EFFECT = 0.4;
const TYPICAL_MESSAGE = 400;
const TYPICAL_PASSAGE = 8000;
/** More matches than this in one message no longer move its score. */
const MAX_COUNT = 12;
/** How much `retries` counts in a search for `retry`. */
const INFLECTED = 0.7;
/** How much a word counts for the turns before and after it: a reply seldom repeats the question. */
const NEIGHBOUR = 0.6;
/** The distance in characters at which two words earn half of what adjacent ones do. */
const NEAR = 20;
const LITERAL = 1.2;
/** How much a turn counts that searches for sessions or reports on them. */
const LOOK_UP = 0.3;

export interface Reading {
  score: number;
  /** The positions of the best and the last message that match, or -1. */
  best: number;
  last: number;
}

interface Message {
  length: number;
  /** For each term. */
  counts: number[];
  strengths: number[];
  proximity: number;
  weight: number;
}

/** The second stage of a search: scores a passage from its text, as a whole plus its best message. */
export class PassageRanker {
  readonly matchers: Matcher[];
  readonly #literal: string;
  readonly #rarities: number[];

  constructor({ terms, literal }: Query, rarities: number[]) {
    this.matchers = terms.map((term) => new Matcher(term));
    this.#literal = fold(literal);
    this.#rarities = rarities;
  }

  read(items: StoredItem[]): Reading {
    const lookUps = items.map(isLookUp);
    const messages = items.map((item, index) => {
      const asksForOne = item.type === 'user' && lookUps[index + 1];
      return this.#message(item, lookUps[index] || asksForOne ? LOOK_UP : 1);
    });

    const reading = { score: 0, best: -1, last: -1 };
    for (const [index, { strengths, proximity, weight }] of messages.entries()) {
      if (!strengths.some(Boolean)) continue;
      const nearby = (term: number): number =>
        Math.max(messages[index - 1]?.strengths[term] ?? 0, messages[index + 1]?.strengths[term] ?? 0);
      const score = weight * (proximity + this.#sum((term) => strengths[term] || NEIGHBOUR * nearby(term)));
      if (score > reading.score) Object.assign(reading, { score, best: index });
      reading.last = index;
    }

    const length = messages.reduce((sum, message) => sum + message.length, 0);
    const countOf = (term: number): number =>
      messages.reduce((sum, { counts }) => sum + (counts[term] ?? 0), 0);
    const whole = this.#sum((term) => bm25(countOf(term), length / TYPICAL_PASSAGE));
    reading.score += whole * Math.min(1, messages[reading.best]?.weight ?? 1);
    return reading;
  }

  #message(item: StoredItem, weight: number): Message {
    const text = fold(textOf(item).normalize());
    const spans: Span[][] = [];
    const counts = this.matchers.map((matcher) => {
      const found = matcher.spans(text, MAX_COUNT);
      spans.push(found);
      return found.reduce((sum, span) => sum + (matcher.isInflected(text, span) ? INFLECTED : 1), 0);
    });
    return {
      length: text.length,
      counts,
      strengths: counts.map((count) => bm25(count, text.length / TYPICAL_MESSAGE)),
      proximity: this.#proximity(spans),
      weight: counts.some(Boolean) && text.includes(this.#literal) ? weight * LITERAL : weight,
    };
  }

  /** Each term found is paired with the one before it in the query, and the pair is worth its commoner half. */
  #proximity(spans: Span[][]): number {
    let score = 0;
    let before: { found: Span[]; rarity: number } | undefined;
    for (const [term, found] of spans.entries()) {
      if (found.length === 0) continue;
      const rarity = this.#rarities[term] ?? 0;
      if (before) score += (Math.min(rarity, before.rarity) * NEAR) / (NEAR + gap(before.found, found));
      before = { found, rarity };
    }
    return score;
  }

  #sum(strengthOf: (term: number) => number): number {
    return this.#rarities.reduce((sum, rarity, term) => sum + rarity * strengthOf(term), 0);
  }
}

function bm25(count: number, relativeLength: number): number {
  const damping = SATURATION * (1 - LENGTH_EFFECT + LENGTH_EFFECT * relativeLength);
  return (count * (SATURATION + 1)) / (count + damping);
}

function gap(some: Span[], others: Span[]): number {
  let least = Infinity;
  for (const a of some)
    for (const b of others) least = Math.min(least, Math.max(0, a[0] - b[1], b[0] - a[1]));
  return least;
}
