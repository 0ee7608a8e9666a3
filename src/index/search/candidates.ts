import type { Database, Statement } from 'better-sqlite3';
import { PASSAGES_PER_SESSION, sessionOf } from '../schema.ts';
import { idf } from './bm25.ts';
import { CandidateTable } from './candidate-table.ts';
import { ALL_PASSAGES, Postings, STRONGEST, UNSCORED } from './postings.ts';
import type { Term } from './query.ts';

/** What a word in the title adds, as a share of its IDF. */
const TITLE = 0.3;

/** The rows that hold a term. */
export interface TermRows {
  term: Term;
  /** In order, and so by session. */
  ids: number[];
  /** For each row, out of 100, if the term was scored. */
  termWeights: Uint8Array | undefined;
  /** How much the term tells sessions apart. */
  idf: number;
}

export interface Candidates {
  sessions: CandidateTable;
  lists: TermRows[];
  /** How many sessions the index has. */
  total: number;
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
    this.#total = db.prepare<[], number>('SELECT count(*) FROM sessions').pluck();
  }

  /** FTS5 scores a row many times slower than it lists one, so only `scoredRows` are scored, rarest terms first. */
  find(terms: Term[], scoredRows: number, range = ALL_PASSAGES): Candidates {
    const total = this.#total.get() ?? 0;
    const lists = terms.map((term): Cursor => {
      const ids = this.#postings.rows(term, range);
      return { term, ids, termWeights: undefined, idf: idf(countSessions(ids), total), next: 0 };
    });
    if (scoredRows > 0) this.#weigh(lists, scoredRows);

    const sessions = new CandidateTable(sessionOf(Math.max(0, ...lists.map(({ ids }) => ids.at(-1) ?? 0))));
    for (let key = nextSession(lists); key >= 0; key = nextSession(lists)) takeSession(lists, key, sessions);
    return { sessions, lists, total };
  }

  #weigh(lists: TermRows[], scoredRows: number): void {
    const found = lists.filter(({ ids }) => ids.length > 0).toSorted((a, b) => a.ids.length - b.ids.length);
    let budget = scoredRows;
    for (const list of found) {
      budget -= list.ids.length;
      if (budget >= 0 && list.ids.length > 1) list.termWeights = this.#postings.scores(list.term, list.ids);
    }
    // With no rare word to go by, sessions would tie, and only the latest would be read.
    if (found.every(({ ids }) => ids.length > scoredRows))
      for (const list of found.slice(0, 2)) list.termWeights = this.#postings.repeats(list.term, list.ids);
  }
}

/** The ids of all the passages that match, the most promising first. */
export function passagesByPromise({ lists }: Candidates): number[] {
  const scores = new Map<number, number>();
  for (const list of lists)
    for (const [at, id] of list.ids.entries()) scores.set(id, (scores.get(id) ?? 0) + scoreAt(list, at));
  return [...scores]
    .filter(([id]) => id % PASSAGES_PER_SESSION > 0)
    .toSorted((a, b) => b[1] - a[1])
    .map(([id]) => id);
}

/** How many of a session's rows hold the term. */
export function rowsIn({ ids }: TermRows, key: number): number {
  const firstOf = (session: number): number => {
    let [low, high] = [0, ids.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (sessionOf(ids[middle] ?? 0) < session) low = middle + 1;
      else high = middle;
    }
    return low;
  };
  return firstOf(key + 1) - firstOf(key);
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
