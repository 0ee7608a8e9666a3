import type { Database, Statement } from 'better-sqlite3';
import { lastPassageId, PASSAGES_PER_SESSION, passageId, sessionOf } from '../schema.ts';
import { idf } from './bm25.ts';
import { CandidateTable } from './candidate-table.ts';
import { ALL_PASSAGES, type IdRange, isSeekable, Postings, STRONGEST, UNSCORED } from './postings.ts';
import type { Term } from './query.ts';
import { Scope } from './scope.ts';

/** What a word in the title adds, as a share of its IDF. */
const TITLE = 0.3;

/** The rows that hold a term. */
export interface TermRows {
  term: Term;
  /** In order, and so by session. */
  ids: number[];
  /** In the whole index. It is an estimate if that was not read to the end. */
  rowCount: number;
  /** For each row, out of 100, if the term was scored. */
  termWeights: Uint8Array | undefined;
  /** How much the term tells sessions apart. */
  idf: number;
}

export interface Candidates {
  sessions: CandidateTable;
  lists: TermRows[];
  /** The highest key, which is about how many sessions the index has. */
  total: number;
}

/** A first look at a term's rows. */
export interface Sample {
  term: Term;
  ids: number[];
  /** Whether those are all of them. */
  whole: boolean;
  common: boolean;
}

interface Cursor extends TermRows {
  next: number;
}

/** The first stage of a search. Each term is looked up alone, which finds sessions whose words are far apart. */
export class CandidateFinder {
  readonly #postings: Postings;
  readonly #total: Statement<[], number>;

  constructor(db: Database) {
    this.#postings = new Postings(db);
    // Counting would read them all, and few are ever deleted.
    this.#total = db.prepare<[], number>('SELECT max(key) FROM sessions').pluck();
  }

  /** A term is common if more than `commonRows` hold it, and no more than that are read to find out. */
  sample(terms: Term[], commonRows: number): Sample[] {
    return terms.map((term) => {
      const limit = isSeekable(term) ? commonRows + 1 : undefined;
      const ids = this.#postings.rows(term, ALL_PASSAGES, limit);
      return { term, ids, whole: ids.length !== limit, common: ids.length > commonRows };
    });
  }

  /** Given `keys`, common terms are looked up only in those sessions and in the ones that have a rare term. */
  find(samples: Sample[], scoredRows: number, keys?: number[]): Candidates {
    const total = this.#total.get() ?? 0;
    const scope =
      keys && new Scope(keys.concat(...samples.map(({ ids, common }) => (common ? [] : ids.map(sessionOf)))));
    const ranges = scope?.ranges ?? [ALL_PASSAGES];
    const lists = samples.map(({ term, ids: seen, whole, common }) => {
      const ids = whole ? seen : this.#readOn(term, seen, ranges);
      if (!scope || !common) return listOf(term, ids, total);
      // The term is taken to be as frequent in the rest of the index as in the sample.
      const scale = whole ? 1 : total / sessionOf(seen.at(-1) ?? 0);
      return { ...listOf(term, seen, total, scale), ids: scope.select(ids) };
    });
    this.#weigh(lists, scoredRows, ranges);
    return candidatesOf(lists, total);
  }

  /** Only that session, unscored. */
  findIn(key: number, terms: Term[]): Candidates {
    const total = this.#total.get() ?? 0;
    const range: IdRange = [passageId(key, 0), lastPassageId(key)];
    return candidatesOf(
      terms.map((term) => listOf(term, this.#postings.rows(term, range), total)),
      total,
    );
  }

  /** The rows seen, and those after them that lie in the ranges. */
  #readOn(term: Term, seen: number[], ranges: IdRange[]): number[] {
    const next = (seen.at(-1) ?? 0) + 1;
    const ahead = ranges.filter(([, last]) => last >= next);
    return seen.concat(
      ...ahead.map(([first, last]) => this.#postings.rows(term, [Math.max(first, next), last])),
    );
  }

  /** FTS5 scores a row many times slower than it lists one, so only `scoredRows` are scored, rarest terms first. */
  #weigh(lists: TermRows[], scoredRows: number, ranges: IdRange[]): void {
    const found = lists.filter(({ ids }) => ids.length > 0).toSorted((a, b) => a.rowCount - b.rowCount);
    let budget = scoredRows;
    for (const list of found) {
      budget -= list.rowCount;
      if (budget >= 0 && list.ids.length > 1) list.termWeights = this.#postings.scores(list.term, list.ids);
    }
    // With no rare word to go by, sessions would tie, and only the latest would be read.
    if (found.every(({ rowCount }) => rowCount > scoredRows))
      for (const list of found.slice(0, 2))
        list.termWeights = this.#postings.repeats(list.term, list.ids, ranges);
  }
}

/** The index has `scale` times as many such rows as `ids`. */
function listOf(term: Term, ids: number[], total: number, scale = 1): Cursor {
  const holders = countSessions(ids) * scale;
  return {
    term,
    ids,
    rowCount: ids.length * scale,
    termWeights: undefined,
    idf: idf(holders, total),
    next: 0,
  };
}

function candidatesOf(lists: Cursor[], total: number): Candidates {
  const sessions = new CandidateTable(sessionOf(Math.max(0, ...lists.map(({ ids }) => ids.at(-1) ?? 0))));
  for (let key = nextSession(lists); key >= 0; key = nextSession(lists)) takeSession(lists, key, sessions);
  return { sessions, lists, total };
}

/** The ids of those sessions' passages that match, the most promising first. */
export function passagesByScore({ lists }: Candidates, keys: number[]): number[] {
  const scores = new Map<number, number>();
  const inOrder = keys.toSorted((a, b) => a - b);
  for (const list of lists)
    for (const key of inOrder)
      for (let at = firstOf(list, key), id; (id = list.ids[at]) && sessionOf(id) === key; at++)
        scores.set(id, (scores.get(id) ?? 0) + scoreAt(list, at));
  return [...scores]
    .filter(([id]) => id % PASSAGES_PER_SESSION > 0)
    .toSorted((a, b) => b[1] - a[1])
    .map(([id]) => id);
}

/** How many of a session's rows hold the term. */
export function rowsIn(list: TermRows, key: number): number {
  return firstOf(list, key + 1) - firstOf(list, key);
}

/** Where a session's rows start, or would. */
function firstOf({ ids }: TermRows, key: number): number {
  let low = 0;
  let high = ids.length;
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (sessionOf(ids[middle] ?? 0) < key) low = middle + 1;
    else high = middle;
  }
  return low;
}

function countSessions(ids: number[]): number {
  let count = 0;
  let last = -1;
  for (let at = 0; at < ids.length; at++) if (last !== (last = sessionOf(ids[at] ?? 0))) count++;
  return count;
}

function scoreAt(list: TermRows, at: number): number {
  return (list.idf * (list.termWeights?.[at] ?? UNSCORED)) / STRONGEST;
}

/** The first session that some list has yet to pass, or -1. */
function nextSession(lists: Cursor[]): number {
  let least = -1;
  for (let n = 0, list; (list = lists[n]); n++) {
    const id = list.ids[list.next];
    if (id !== undefined && (least < 0 || id < least)) least = id;
  }
  return sessionOf(least);
}

/** Scores by passage number. Every session reuses it, and leaves it zeroed. */
const together = new Float64Array(PASSAGES_PER_SESSION);

/** Moves every list past the session. It scores each term's best passage, plus the best for all terms together. */
function takeSession(lists: Cursor[], key: number, table: CandidateTable): void {
  const title = key * PASSAGES_PER_SESSION;
  let highest = 0;
  let apart = 0;
  let titled = 0;
  let complete = true;
  let admitted = true;
  // This runs for every session before it has been compiled, and an iterator would double its cost.
  for (let n = 0, list; (list = lists[n]); n++) {
    const { ids, term } = list;
    let best = 0;
    let count = 0;
    for (; list.next < ids.length; list.next++, count++) {
      const number = (ids[list.next] ?? 0) - title;
      if (number >= PASSAGES_PER_SESSION) break;
      const score = scoreAt(list, list.next);
      if (score > best) best = score;
      if (number > highest) highest = number;
      if (number === 0) titled += TITLE * list.idf;
      else together[number] = (together[number] ?? 0) + score;
    }
    // A session that keeps coming back to a word is more likely to be about it.
    if (count > 0) apart += best * (1.2 - 0.2 / count);
    else if (term.need === 'required') admitted = false;
    else if (term.need === 'wanted') complete = false;
  }

  let passage = 0;
  let most = 0;
  for (let number = 1; number <= highest; number++) {
    const score = together[number] ?? 0;
    together[number] = 0;
    if (score <= most) continue;
    most = score;
    passage = number;
  }
  if (!admitted) return;
  table.keys.push(key);
  table.scores[key] = apart + most + titled;
  table.titled[key] = titled;
  table.complete[key] = Number(complete);
  table.passages[key] = passage;
}
