import type { Database, Statement } from 'better-sqlite3';
import { isLetter } from '../words.ts';
import { jointToken, repeatToken, REPEATS, START_LENGTH } from './prefix-index.ts';
import type { Term } from './query.ts';

/** How strongly a row matches, out of 100: when all that is known is that it does, and when only another form does. */
export const UNSCORED = 60;
const INFLECTED = 50;
export const STRONGEST = 100;
const PER_REPEAT = (STRONGEST - UNSCORED) / REPEATS.length;

export type IdRange = [first: number, last: number];
export const ALL_PASSAGES: IdRange = [0, Number.MAX_SAFE_INTEGER];
const IN_RANGE = 'rowid BETWEEN CAST(? AS INTEGER) AND CAST(? AS INTEGER)';

type Lookup = Statement<[string, ...IdRange, limit: number], string>;

/** Asks the full-text tables about one term at a time. Row ids come in order, and so by session. */
export class Postings {
  readonly #words: Lookup;
  readonly #prefixes: Lookup;
  readonly #scores: Statement<[string], [number, number]>;

  constructor(db: Database) {
    // One JSON array crosses into JavaScript much faster than its rows would.
    const lookup = (table: string): Lookup =>
      db
        .prepare<[string, ...IdRange, number], string>(
          `SELECT json_group_array(rowid) FROM (SELECT rowid FROM ${table} WHERE ${table} MATCH ? AND ${IN_RANGE} LIMIT ?)`,
        )
        .pluck();
    this.#words = lookup('words');
    this.#prefixes = lookup('cues');
    this.#scores = db
      .prepare<[string], [number, number]>('SELECT rowid, -bm25(words) FROM words WHERE words MATCH ?')
      .raw();
  }

  /** Give a limit only for a term that `isSeekable`. */
  rows(term: Term, range: IdRange, limit?: number): number[] {
    const start = startOf(term);
    const head = term.words.slice(0, -1);
    const before = head.at(-1);
    if (start && before === undefined) return idsOf(this.#prefixes, quoted(start), range, limit);
    if (start && before) {
      const joined = idsOf(this.#prefixes, quoted(jointToken(before, start)), range);
      const heads = head.length > 1 && new Set(idsOf(this.#words, quoted(head.join(' ')), range));
      const ids = heads ? joined.filter((id) => heads.has(id)) : joined;
      // Otherwise the text may have a space where the query has punctuation.
      if (ids.length > 0) return ids;
    }
    return idsOf(this.#words, [toMatch(term), ...term.forms.map(quoted)].join(' OR '), range, limit);
  }

  /** For each of a term's rows, BM25 of the form that was typed, with the best at 100. It is slow for many rows. */
  scores(term: Term, ids: number[]): Uint8Array | undefined {
    // A half-typed path would be merged from all the words of its prefix a second time.
    if (startOf(term) || (term.open && term.words.length > 1)) return undefined;
    const scores = new Map(this.#scores.all(toMatch(term)));
    const top = Math.max(Number.MIN_VALUE, ...scores.values());
    return Uint8Array.from(ids, (id) => INFLECTED + ((STRONGEST - INFLECTED) * (scores.get(id) ?? 0)) / top);
  }

  /** A rough and quick stand-in for `scores`, by how often each row repeats the word. */
  repeats({ words: [word = '', ...rest] }: Term, ids: number[], ranges: IdRange[]): Uint8Array | undefined {
    if (rest.length > 0) return undefined;
    const termWeights = new Uint8Array(ids.length).fill(UNSCORED);
    for (const [level, times] of REPEATS.entries()) {
      const termWeight = Math.round(UNSCORED + (level + 1) * PER_REPEAT);
      const match = quoted(repeatToken(word, times));
      let at = 0;
      for (const range of ranges)
        idsOf(this.#prefixes, match, range).forEach((id) => {
          while ((ids[at] ?? Infinity) < id) at++;
          if (ids[at] === id) termWeights[at] = termWeight;
        });
    }
    return termWeights;
  }
}

/** Whether some of a term's rows cost less than all. FTS5 merges every word of a prefix before it gives the first. */
export function isSeekable(term: Term): boolean {
  return !term.open || (term.words.length === 1 && startOf(term) !== undefined);
}

function idsOf(lookup: Lookup, match: string, range: IdRange, limit = -1): number[] {
  return JSON.parse(lookup.get(match, ...range, limit) ?? '[]') as number[];
}

/** The last word, if it is unfinished and short enough to be in the prefix index. */
function startOf({ words, open }: Term): string | undefined {
  const last = words.at(-1) ?? '';
  const isShort = open && last.length <= START_LENGTH;
  return isShort && last.split('').every((letter) => isLetter(letter.charCodeAt(0))) ? last : undefined;
}

function toMatch({ words, open }: Term): string {
  return quoted(words.join(' ')) + (open ? '*' : '');
}

/** Words hold only letters and digits, so nothing can end the quotes. */
function quoted(words: string): string {
  return `"${words}"`;
}
