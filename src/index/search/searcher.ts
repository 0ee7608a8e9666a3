import type { Database } from 'better-sqlite3';
import type { HistoryQuery, IndexedSession, SessionHit, SessionRef } from '../../protocol/history.ts';
import type { Item } from '../../protocol/transcript.ts';
import { lastPassageId, passageId } from '../schema.ts';
import { type StoredItem, textOf } from '../stored-item.ts';
import { type Candidate, CandidateFinder } from './candidates.ts';
import { closeness, widened } from './dates.ts';
import { fingerprint } from './echoes.ts';
import { excerpt } from './excerpt.ts';
import { parseQuery, type Query } from './query.ts';
import { PassageRanker } from './ranking.ts';
import { type Filters, SessionList } from './session-list.ts';

const PREVIEW_ITEMS = 6;
/** However few hits are asked for, this many candidates are read and ranked. */
const MIN_READ = 24;
const DAY = 86_400_000;

/** The shares by which a score rises: much for a time named in the query, but only enough to break a tie otherwise. */
const DATE_BONUS = 1;
const RECENCY_BONUS = 0.02;
const WORKSPACE_BONUS = 0.03;

interface Ranked {
  session: IndexedSession;
  score: number;
  complete: boolean;
  quoted: StoredItem | undefined;
  fingerprint: string | undefined;
}

/** Answers questions from the index as it stands. It only reads, so it never waits for a refresh. */
export class Searcher {
  readonly #db: Database;
  readonly #sessions: SessionList;
  readonly #candidates: CandidateFinder;
  readonly #passageUpTo;

  constructor(db: Database) {
    this.#db = db;
    this.#sessions = new SessionList(db);
    this.#candidates = new CandidateFinder(db);
    this.#passageUpTo = db
      .prepare<[number, number], string>(
        'SELECT items FROM passages WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1',
      )
      .pluck();
  }

  search(request: HistoryQuery): SessionHit[] {
    // One transaction, so that every step sees the same state of an index that is being written.
    return this.#db.transaction(() =>
      request.text.trim() === '' ? this.#latest(request) : this.#best(request),
    )();
  }

  preview(ref: SessionRef, text: string): Item[] {
    const key = this.#sessions.keyOf(ref);
    if (key === undefined) return [];
    const query = parseQuery(text, true);
    const { sessions, rarities } = this.#candidates.find(query.terms, [
      passageId(key, 0),
      lastPassageId(key),
    ]);
    const items = this.#passage(key, sessions.get(key)?.passage);
    const { best } = new PassageRanker(query, rarities).read(items);
    if (best < 0) return items.slice(-PREVIEW_ITEMS);
    const start = Math.max(0, best - 1);
    return items.slice(start, start + PREVIEW_ITEMS);
  }

  #latest(request: HistoryQuery): SessionHit[] {
    return this.#sessions.latest(request, request.limit).flatMap((key) => {
      const session = this.#sessions.get(key);
      const last = this.#passage(key).at(-1);
      return session ? [{ ...session, ...excerpt(last ? textOf(last) : '', []) }] : [];
    });
  }

  #best(request: HistoryQuery): SessionHit[] {
    const query = parseQuery(request.text, request.asYouType);
    const { sessions, rarities } = this.#candidates.find(query.terms);
    const ranker = new PassageRanker(query, rarities);
    const wanted = Math.max(request.limit, MIN_READ);

    const originals = new Map<string | number, Ranked>();
    // Copies take no place in the results, so more may be read, though not without end.
    for (const key of this.#shortlist(sessions, query, request).slice(0, wanted * 4)) {
      if (originals.size === wanted) break;
      const session = this.#sessions.get(key);
      const candidate = sessions.get(key);
      if (!session || !candidate) continue;
      const items = this.#passage(key, candidate.passage);
      const { score, best, last } = ranker.read(items);
      // With no match in the conversation, its last words say where it stopped.
      const quoted = items.at(best);
      const ranked: Ranked = {
        session,
        score: (score + candidate.elsewhere) * bonus(session, quoted, query, request.here),
        complete: candidate.complete,
        quoted,
        fingerprint: fingerprint(items, last),
      };
      const twin = originals.get(ranked.fingerprint ?? key);
      if (!twin || precedes(ranked, twin)) originals.set(ranked.fingerprint ?? key, ranked);
    }

    return [...originals.values()]
      .toSorted((a, b) => b.score - a.score || b.session.updatedAt - a.session.updatedAt)
      .slice(0, request.limit)
      .map(({ session, quoted, complete }) =>
        Object.assign(
          session,
          excerpt(quoted ? textOf(quoted) : '', ranker.matchers),
          !complete && { partial: true },
        ),
      );
  }

  /** The keys of the candidates worth reading, best first, and latest first among equals. */
  #shortlist(candidates: Map<number, Candidate>, query: Query, filters: Filters): number[] {
    const allowed = this.#sessions.among(candidates, filters);
    const complete = query.question ? [] : allowed.filter((key) => candidates.get(key)?.complete);
    const dated = new Set(query.period && this.#sessions.endedIn(widened(query.period)));
    return (complete.length > 0 ? complete : allowed)
      .map((key) => ({
        key,
        score: (candidates.get(key)?.score ?? 0) * (dated.has(key) ? 1 + DATE_BONUS : 1),
      }))
      .toSorted((a, b) => b.score - a.score)
      .map(({ key }) => key);
  }

  /** That passage of the session, or its last. */
  #passage(key: number, id = lastPassageId(key)): StoredItem[] {
    return JSON.parse(this.#passageUpTo.get(passageId(key, 1), id) ?? '[]') as StoredItem[];
  }
}

function bonus(
  session: IndexedSession,
  quoted: StoredItem | undefined,
  { period }: Query,
  here?: string,
): number {
  const months = Math.max(0, Date.now() - session.updatedAt) / (30 * DAY);
  const dated = period ? closeness(period, quoted?.at ?? session.updatedAt) : 0;
  return (
    1 + DATE_BONUS * dated + RECENCY_BONUS / (1 + months) + (session.workspace === here ? WORKSPACE_BONUS : 0)
  );
}

/** Some agents date copied turns anew. Where they do not, the copy is taken to be the one that went on longer. */
function precedes(a: Ranked, b: Ranked): boolean {
  return ((a.quoted?.at ?? 0) - (b.quoted?.at ?? 0) || a.session.updatedAt - b.session.updatedAt) < 0;
}
