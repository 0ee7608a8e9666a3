import type { HistoryQuery } from '../../protocol/history.ts';
import type { CandidateFinder, Candidates, Sample } from './candidates.ts';
import { DATE_BONUS, widened } from './dates.ts';
import { isSeekable } from './postings.ts';
import type { Query } from './query.ts';
import type { SessionList } from './session-list.ts';

export interface SelectionLimits {
  /** A term that more rows hold is common. */
  commonRows: number;
  /** Common terms are first looked up in this many of the latest sessions. */
  latest: number;
  /** The rows that are scored. */
  scoredRows: number;
  /** The sessions that are selected. */
  sessions: number;
}

export interface Selection {
  candidates: Candidates;
  /** Those worth reading, best first, and latest first among equals. */
  keys: number[];
}

/**
 * Chooses the sessions that a search reads. So that a common term costs no more in a larger index, it is looked up in
 * the latest sessions and in those that a rare term, a date or a file points to, and everywhere only if too few match.
 */
export class Selector {
  readonly #finder: CandidateFinder;
  readonly #sessions: SessionList;

  constructor(finder: CandidateFinder, sessions: SessionList) {
    this.#finder = finder;
    this.#sessions = sessions;
  }

  select(query: Query, filters: HistoryQuery, limits: SelectionLimits, files?: Set<number>): Selection {
    const dated = query.period ? this.#sessions.endedIn(widened(query.period)) : [];
    const within = (samples: Sample[], scope?: number[], latest: number[] = []): Selection => {
      const candidates = this.#finder.find(samples, limits.scoredRows, scope);
      const keys = this.#eligible(candidates, query, filters, latest, files);
      return {
        candidates,
        keys: shortlist(keys, candidates.sessions.scores, new Set(dated), limits.sessions),
      };
    };
    // Half is still twice what is shown, which leaves room for copies.
    const isPlenty = (found: Selection): boolean => countComplete(found) >= limits.sessions / 2;

    // A long prefix is read whole or not at all, so the word as it stands is tried first.
    let samples = this.#finder.sample(
      query.terms.map((term) =>
        isSeekable(term) || term.words.length > 1 ? term : { ...term, open: false },
      ),
      limits.commonRows,
    );
    const isNarrowed = samples.some(({ term }, at) => term !== query.terms[at]);
    if (isNarrowed && !files && !query.period && samples.every(({ common }) => common)) {
      const latest = this.#sessions.latest(filters, limits.latest);
      const found = within(samples, latest, latest);
      if (isPlenty(found)) return found;
    }
    samples = query.terms.flatMap(
      (term) =>
        samples.find((sample) => sample.term === term) ?? this.#finder.sample([term], limits.commonRows),
    );
    if (!samples.some(({ common }) => common)) return within(samples);
    if (files) return within(samples, [...files]);

    const latest = this.#sessions.latest(filters, limits.latest);
    const found = within(samples, latest.concat(dated), latest);
    if (latest.length < limits.latest) return found;
    // Every session that has all the terms has the rare one, and so has been seen.
    const hasRare = samples.some(({ term, common }) => !common && term.need !== 'hint');
    const isEnough = hasRare
      ? found.keys.length === limits.sessions || (countComplete(found) > 0 && !query.question)
      : isPlenty(found);
    return isEnough ? found : within(samples);
  }

  /** The candidates that pass the filters, latest first. Unless it is a question, partial matches are a last resort. */
  #eligible(
    { sessions, total }: Candidates,
    query: Query,
    filters: HistoryQuery,
    latest: number[],
    files?: Set<number>,
  ): number[] {
    const keys = files ? sessions.keys.filter((key) => files.has(key)) : sessions.keys;
    // The latest are already filtered and in order.
    const known = new Set(latest);
    const older = keys.filter((key) => !known.has(key));
    const passing = (has: (key: number) => unknown): number[] =>
      latest.filter(has).concat(this.#sessions.among(older.filter(has), total, filters));
    const complete = query.question ? [] : passing((key) => sessions.complete[key]);
    return complete.length > 0 ? complete : passing((key) => sessions.scores[key]);
  }
}

/** The best `count` of the keys, best first. Equals keep their order. */
function shortlist(keys: number[], byKey: Float64Array, dated: Set<number>, count: number): number[] {
  const scoreOf = (key: number): number => (byKey[key] ?? 0) * (dated.has(key) ? 1 + DATE_BONUS : 1);
  // Sorting bare numbers to find the cut is much quicker than sorting every candidate.
  const scores = new Float64Array(keys.map(scoreOf));
  const cut = scores.toSorted().at(-count) ?? -1;
  const above = keys.filter((_, at) => (scores[at] ?? 0) > cut).toSorted((a, b) => scoreOf(b) - scoreOf(a));
  return above.concat(keys.filter((_, at) => scores[at] === cut)).slice(0, count);
}

function countComplete({ candidates, keys }: Selection): number {
  return keys.filter((key) => candidates.sessions.complete[key]).length;
}
