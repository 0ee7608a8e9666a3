import type { Database, Statement } from 'better-sqlite3';
import { PASSAGES_PER_SESSION } from '../schema.ts';
import { isLetter, START_LENGTH } from '../words.ts';
import type { Term } from './query.ts';

/** FTS5 scores a row many times slower than it lists one, so a query scores this many, rarest terms first. */
const SCORED_ROWS = 2000;
/** How strong a match counts, out of 1, when all that is known is that it is there. */
const UNSCORED = 0.6;
const INFLECTED = 0.5;
const TITLE = 0.3;

export type IdRange = [first: number, last: number];
const ALL_PASSAGES: IdRange = [0, Number.MAX_SAFE_INTEGER];
const IN_RANGE = 'rowid BETWEEN CAST(? AS INTEGER) AND CAST(? AS INTEGER)';

/** What the full-text index alone can tell of a session. */
export interface Candidate {
  score: number;
  /** Has every term but the hints. */
  complete: boolean;
  /** The passage that matches best. Absent when only the title does. */
  passage: number | undefined;
  /** What the title and the other passages add to that one. */
  elsewhere: number;
}

export interface Candidates {
  /** By session key. Each has every quoted phrase. */
  sessions: Map<number, Candidate>;
  /** For each term, how much it tells sessions apart. */
  rarities: number[];
}

/** The rows that hold a term, in order of id, and so of session. */
interface Postings {
  term: Term;
  ids: number[];
  /** Where the term was scored, by id. */
  strengths: Map<number, number> | undefined;
  rarity: number;
  next: number;
}

/** The first stage of a search. Each term is looked up alone, which finds sessions whose words are far apart. */
export class CandidateFinder {
  readonly #words: Statement<[string, ...IdRange], string>;
  readonly #starts: Statement<[string, ...IdRange], string>;
  readonly #scores: Statement<[string, ...IdRange], [number, number]>;
  readonly #total: Statement<[], number>;
  /** Scores by passage number. Every session reuses it, and leaves it zeroed. */
  readonly #together = new Float64Array(PASSAGES_PER_SESSION);

  constructor(db: Database) {
    // One JSON array crosses into JavaScript much faster than its rows would.
    const ids = (table: string): Statement<[string, ...IdRange], string> =>
      db
        .prepare<[string, ...IdRange], string>(
          `SELECT json_group_array(rowid) FROM ${table} WHERE ${table} MATCH ? AND ${IN_RANGE}`,
        )
        .pluck();
    this.#words = ids('words');
    this.#starts = ids('starts');
    this.#scores = db
      .prepare<[string, ...IdRange], [number, number]>(
        `SELECT rowid, -bm25(words) FROM words WHERE words MATCH ? AND ${IN_RANGE}`,
      )
      .raw();
    this.#total = db.prepare<[], number>('SELECT count(*) FROM sessions').pluck();
  }

  find(terms: Term[], range = ALL_PASSAGES): Candidates {
    const total = this.#total.get() ?? 0;
    const lists = terms.map((term) => this.#postings(term, range, total));
    let budget = range === ALL_PASSAGES ? SCORED_ROWS : 0;
    for (const list of lists.toSorted((a, b) => a.ids.length - b.ids.length)) {
      budget -= list.ids.length;
      if (budget >= 0 && list.ids.length > 1 && !isStart(list.term))
        list.strengths = this.#score(list.term, range);
    }

    const sessions = new Map<number, Candidate>();
    for (let first = nextId(lists); first < Infinity; first = nextId(lists)) {
      const candidate = takeSession(lists, sessionOf(first), this.#together);
      if (candidate) sessions.set(sessionOf(first), candidate);
    }
    return { sessions, rarities: lists.map((list) => list.rarity) };
  }

  #postings(term: Term, range: IdRange, total: number): Postings {
    const json = isStart(term)
      ? this.#starts.get(toMatch({ ...term, open: false }), ...range)
      : this.#words.get([toMatch(term), ...term.forms.map((form) => `"${form}"`)].join(' OR '), ...range);
    const ids = JSON.parse(json ?? '[]') as number[];
    let holders = 0;
    let last = -1;
    for (const id of ids) if (last !== (last = sessionOf(id))) holders++;
    // By sessions, and never zero: FTS5's own figure ignores a word that half of a small index has.
    const rarity = Math.log(1 + (Math.max(0, total - holders) + 1) / (holders + 0.5));
    return { term, ids, strengths: undefined, rarity, next: 0 };
  }

  /** BM25 of the form that was typed, with the best passage at 1. */
  #score(term: Term, range: IdRange): Map<number, number> {
    const rows = this.#scores.all(toMatch(term), ...range);
    const top = Math.max(...rows.map((row) => row[1]));
    return new Map(rows.map(([id, score]) => [id, INFLECTED + ((1 - INFLECTED) * score) / top]));
  }
}

function nextId(lists: Postings[]): number {
  let id = Infinity;
  for (const { ids, next } of lists) if (next < ids.length) id = Math.min(id, ids[next] ?? id);
  return id;
}

/** Moves every list past the session. It scores each term's best passage, plus the best for all terms together. */
function takeSession(lists: Postings[], key: number, together: Float64Array): Candidate | undefined {
  const title = key * PASSAGES_PER_SESSION;
  let highest = 0;
  let apart = 0;
  let titled = 0;
  let complete = true;
  let admitted = true;
  for (const list of lists) {
    const { ids, term, rarity, strengths } = list;
    let best = 0;
    let count = 0;
    for (; list.next < ids.length; list.next++, count++) {
      const id = ids[list.next] ?? 0;
      if (id >= title + PASSAGES_PER_SESSION) break;
      const score = rarity * (strengths ? (strengths.get(id) ?? INFLECTED) : UNSCORED);
      best = Math.max(best, score);
      if (id === title) titled += TITLE * rarity;
      together[id - title] = (together[id - title] ?? 0) + score;
      highest = Math.max(highest, id - title);
    }
    // A session that keeps coming back to a word is more likely to be about it.
    if (count > 0) apart += best * (1.2 - 0.2 / count);
    else if (term.need === 'required') admitted = false;
    else if (term.need === 'wanted') complete = false;
  }

  let passage: number | undefined;
  let most = 0;
  for (let number = 1; number <= highest; number++) {
    const score = together[number] ?? 0;
    if (score <= most) continue;
    most = score;
    passage = title + number;
  }
  together.fill(0, 0, highest + 1);
  if (!admitted) return undefined;
  return { score: apart + most + titled, complete, passage, elsewhere: apart - most + titled };
}

function isStart({ words, open }: Term): boolean {
  const letters = words.join(' ').split('');
  return open && letters.length <= START_LENGTH && letters.every((letter) => isLetter(letter.charCodeAt(0)));
}

/** The term as typed, in FTS5's syntax. Words hold only letters and digits, so nothing can end the quotes. */
function toMatch({ words, open }: Term): string {
  return `"${words.join(' ')}"${open ? '*' : ''}`;
}

function sessionOf(id: number): number {
  return Math.floor(id / PASSAGES_PER_SESSION);
}
