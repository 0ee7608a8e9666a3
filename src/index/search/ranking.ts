import type { Database } from 'better-sqlite3';
import { PASSAGES_PER_SESSION } from '../schema.ts';
import { type Term, toMatch } from './query.ts';

/** How much `retries` counts in a search for `retry`. */
const INFLECTION_WEIGHT = 0.6;

type IdRange = [first: number, last: number];
const ALL_PASSAGES: IdRange = [0, Number.MAX_SAFE_INTEGER];

export interface Match {
  score: number;
  /** The passage to quote. Absent when only the title matches. */
  passage: number | undefined;
}

/**
 * The sessions that hold every term, by key. Each term is looked up alone, which finds sessions whose words are
 * far apart. A session scores each term's best passage, plus the passage that is best for all of them together.
 */
export function matchSessions(db: Database, terms: Term[], range = ALL_PASSAGES): Map<number, Match> {
  const total = db.prepare<[], number>('SELECT count(*) FROM sessions').pluck().get() ?? 0;
  const together = new Map<number, number>();
  let matches = new Map<number, Match>();

  for (const [index, term] of terms.entries()) {
    const passages = scorePassages(db, term, range);
    const best = new Map<number, number>();
    for (const [id, score] of passages)
      best.set(sessionOf(id), Math.max(best.get(sessionOf(id)) ?? 0, score));
    // By sessions, and never zero: FTS5's own figure ignores a word that half of a small index has.
    const rarity = Math.log(1 + total / best.size);
    for (const [id, score] of passages) together.set(id, (together.get(id) ?? 0) + score * rarity);

    const earlier = matches;
    matches = new Map();
    for (const [key, score] of best) {
      const sum = index === 0 ? 0 : earlier.get(key)?.score;
      if (sum !== undefined) matches.set(key, { score: sum + score * rarity, passage: undefined });
    }
    if (matches.size === 0) break;
  }

  const scoreOf = (id: number | undefined): number => (id === undefined ? 0 : (together.get(id) ?? 0));
  for (const [id, score] of together) {
    const match = matches.get(sessionOf(id));
    const isTitle = id % PASSAGES_PER_SESSION === 0;
    if (match && !isTitle && score > scoreOf(match.passage)) match.passage = id;
  }
  for (const match of matches.values()) match.score += scoreOf(match.passage);
  return matches;
}

/** BM25 as a share of the best passage's, with the form that was typed ahead of the others. */
function scorePassages(db: Database, term: Term, range: IdRange): Map<number, number> {
  const select = db
    .prepare<[string, ...IdRange], [number, number]>(
      `SELECT rowid, -bm25(words) FROM words
       WHERE words MATCH ? AND rowid BETWEEN CAST(? AS INTEGER) AND CAST(? AS INTEGER)`,
    )
    .raw();
  const scores = new Map<number, number>();
  const add = (forms: Term, weight: number): void => {
    const rows = forms.length > 0 ? select.all(toMatch(forms), ...range) : [];
    const top = rows.reduce((most, row) => Math.max(most, row[1]), 0);
    for (const [id, score] of rows) scores.set(id, Math.max(scores.get(id) ?? 0, (weight * score) / top));
  };
  add(term.slice(0, 1), 1);
  add(term.slice(1), INFLECTION_WEIGHT);
  return scores;
}

function sessionOf(passage: number): number {
  return Math.floor(passage / PASSAGES_PER_SESSION);
}
