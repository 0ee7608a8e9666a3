import { type Bm25, idf, normalised, termWeight } from './bm25.ts';
import { type Candidates, rowsIn } from './candidates.ts';
import type { Match, Passage } from './passage-reader.ts';

const MESSAGE: Bm25 = { saturation: 1.2, lengthEffect: 0.6 };
/** A session that keeps coming back to a word is about it, so repeats count for longer. */
const SESSION: Bm25 = { saturation: 2, lengthEffect: 0.75 };
/** Among very short turns, a sentence should not pass for a long one. */
const SHORT_MESSAGE = 200;
/** How much a word counts for a message, by its distance in turns: a reply seldom repeats the question. */
const BY_DISTANCE = [1, 0.35, 0.2, 0.12];
/** What two adjacent words add, as a share of the commoner one. */
const PROXIMITY = 0.9;

/** What has been read of a session. */
export interface ReadPassages {
  key: number;
  /** Of all that is stored of it, read or not, in bytes and in passages. */
  size: number;
  passageCount: number;
  passages: Passage[];
}

export interface Rating {
  score: number;
  /** Where the best message is. The position is -1 if none matches. */
  passage: Passage | undefined;
  best: number;
}

/**
 * The second stage of a search: BM25 of a session's best message plus BM25 of the whole session. The index has no
 * figures for messages, so their number and length are estimated from all that was read.
 */
export class Ranking {
  readonly #lists: Candidates['lists'];
  readonly #typicalMessage: number;
  readonly #typicalSession: number;
  /** For each term, among messages: in long sessions, nearly every word is in every session. */
  readonly #idfs: number[];

  constructor({ lists, total }: Candidates, readings: ReadPassages[]) {
    const passages = readings.flatMap((reading) => reading.passages);
    const messages = sum(passages, ({ items }) => items.length);
    const perSession = sum(readings, (reading) => reading.passageCount) / readings.length;
    const allMessages = (total * perSession * messages) / passages.length;
    this.#lists = lists;
    this.#typicalMessage = Math.max(SHORT_MESSAGE, sum(passages, ({ length }) => length) / messages);
    this.#typicalSession = sum(readings, ({ size }) => size) / readings.length || 1;
    this.#idfs = lists.map(({ rowCount }) => idf(rowCount, allMessages));
  }

  rate(reading: ReadPassages): Rating {
    const rating: Rating = { score: 0, passage: reading.passages[0], best: -1 };
    const reach = BY_DISTANCE.length - 1;
    let weight = 1;
    for (const passage of reading.passages) {
      passage.matches.forEach((match, at, matches) => {
        const score = this.#message(match, matches.slice(Math.max(0, at - reach), at + reach + 1));
        if (score <= rating.score) return;
        Object.assign(rating, { score, passage, best: match.index });
        weight = Math.min(1, match.weight);
      });
    }
    rating.score += weight * this.#whole(reading);
    return rating;
  }

  #message(match: Match, around: Match[]): number {
    const countOf = (term: number): number =>
      sum(
        around,
        ({ index, counts, length }) =>
          (BY_DISTANCE[Math.abs(index - match.index)] ?? 0) *
          normalised(counts[term] ?? 0, length / this.#typicalMessage, MESSAGE),
      );
    const words = sum(this.#idfs, (termIdf, term) => termIdf * termWeight(countOf(term), MESSAGE));
    const pairs = sum(
      match.pairs,
      ([first, second, nearness]) => nearness * Math.min(this.#idfs[first] ?? 0, this.#idfs[second] ?? 0),
    );
    return match.weight * (words + PROXIMITY * pairs);
  }

  /** A row that holds a term but was not read counts as holding it once. */
  #whole({ key, size, passages }: ReadPassages): number {
    return sum(this.#lists, (list, term) => {
      const counts = passages.map(({ matches }) => sum(matches, (match) => match.counts[term] ?? 0));
      const unread = Math.max(0, rowsIn(list, key) - sum(counts, Math.sign));
      const count = normalised(sum(counts, Number) + unread, size / this.#typicalSession, SESSION);
      return list.idf * termWeight(count, SESSION);
    });
  }
}

function sum<Value>(values: Value[], of: (value: Value, index: number) => number): number {
  return values.reduce((total, value, index) => total + of(value, index), 0);
}
