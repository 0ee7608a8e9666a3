import type { Database } from 'better-sqlite3';
import type { Paths } from '../../config/paths.ts';
import type {
  FileMatch,
  HistoryQuery,
  IndexedSession,
  SessionHit,
  SessionRef,
} from '../../protocol/history.ts';
import type { Item } from '../../protocol/transcript.ts';
import { FileSearch } from '../files/file-search.ts';
import { type StoredItem, textOf } from '../stored-item.ts';
import { CandidateFinder } from './candidates.ts';
import { closeness, DATE_BONUS } from './dates.ts';
import { excerpt } from './excerpt.ts';
import { PassageReader } from './passage-reader.ts';
import { parseQuery, type Query } from './query.ts';
import { Ranking } from './ranking.ts';
import { Readings } from './readings.ts';
import { type SelectionLimits, Selector } from './selection.ts';
import { SessionList } from './session-list.ts';

const PREVIEW_ITEMS = 6;
/** However few hits are asked for, this many candidates are read and ranked. */
const MIN_READ = 24;
const DAY = 86_400_000;

interface Effort extends SelectionLimits {
  /** The characters that may be read. */
  length: number;
}

const QUICK: Effort = { commonRows: 5000, latest: 2000, scoredRows: 1000, sessions: 100, length: 400_000 };
/** For a finished question, whose words say less about where its answer is. */
const THOROUGH: Effort = {
  commonRows: 50_000,
  latest: 20_000,
  scoredRows: 20_000,
  sessions: 2000,
  length: 16_000_000,
};

/** The shares by which a score rises, only enough to break a tie. */
const RECENCY_BONUS = 0.02;
const WORKSPACE_BONUS = 0.03;

/** By session key. */
type FileMatches = Map<number, FileMatch>;

interface Ranked {
  file: FileMatch | undefined;
  session: IndexedSession;
  score: number;
  complete: boolean;
  quoted: StoredItem | undefined;
}

/** Answers questions from the index as it stands. It only reads, so it never waits for a refresh. */
export class Searcher {
  readonly #db: Database;
  readonly #sessions: SessionList;
  readonly #candidates: CandidateFinder;
  readonly #selector: Selector;
  readonly #readings: Readings;
  readonly #files: FileSearch;
  readonly #limits: Partial<Effort>;

  constructor(db: Database, paths: Paths, limits: Partial<Effort> = {}) {
    this.#limits = limits;
    this.#files = new FileSearch(db, paths);
    this.#db = db;
    this.#sessions = new SessionList(db);
    this.#candidates = new CandidateFinder(db);
    this.#selector = new Selector(this.#candidates, this.#sessions);
    this.#readings = new Readings(db);
  }

  search(request: HistoryQuery): SessionHit[] {
    // One transaction, so that every step sees the same state of an index that is being written.
    return this.#db.transaction(() => {
      const { text, file, limit } = request;
      const hasWords = text.trim() !== '';
      const files = file === undefined ? undefined : this.#files.find(file, request, hasWords ? -1 : limit);
      return hasWords ? this.#best(request, files) : this.#latest(request, files);
    })();
  }

  agents(): string[] {
    return this.#sessions.agents();
  }

  preview(ref: SessionRef, text: string): Item[] {
    const key = this.#sessions.keyOf(ref);
    if (key === undefined) return [];
    const query = parseQuery(text, true);
    const candidates = this.#candidates.findIn(key, query.terms);
    const plan = { keys: [key], sessions: 1, length: QUICK.length };
    const [reading] = this.#readings.read(candidates, new PassageReader(query), plan);
    if (!reading) return [];
    const { passage, best } = new Ranking(candidates, [reading]).rate(reading);
    const items = passage?.items ?? [];
    if (best < 0) return items.slice(-PREVIEW_ITEMS);
    const start = Math.max(0, best - 1);
    return items.slice(start, start + PREVIEW_ITEMS);
  }

  #latest(request: HistoryQuery, files?: FileMatches): SessionHit[] {
    const keys = files ? [...files.keys()] : this.#sessions.latest(request, request.limit);
    return keys.flatMap((key) => {
      const session = this.#sessions.get(key);
      const last = this.#readings.items(key).at(-1);
      return session
        ? [{ ...session, ...excerpt(last ? textOf(last) : '', []), ...(files && { file: files.get(key) }) }]
        : [];
    });
  }

  #best(request: HistoryQuery, files?: FileMatches): SessionHit[] {
    const query = parseQuery(request.text, request.asYouType);
    const effort = { ...(query.question && !request.asYouType ? THOROUGH : QUICK), ...this.#limits };
    const reader = new PassageReader(query);
    const sessions = Math.max(request.limit, MIN_READ);
    // Copies take no place in the results, so more may be read, though not without end.
    const count = Math.max(sessions * 4, effort.sessions);
    const { candidates, keys } = this.#selector.select(
      query,
      request,
      { ...effort, sessions: count },
      files && new Set(files.keys()),
    );
    const readings = this.#readings.read(candidates, reader, { keys, sessions, length: effort.length });
    const ranking = new Ranking(candidates, readings);

    const originals = new Map<string | number, Ranked>();
    for (const reading of readings) {
      const session = this.#sessions.get(reading.key);
      if (!session) continue;
      const { score, passage, best } = ranking.rate(reading);
      // With no match in the conversation, its last words say where it stopped.
      const quoted = passage?.items.at(best);
      const ranked: Ranked = {
        session,
        file: files?.get(reading.key),
        score:
          (score + (candidates.sessions.titled[reading.key] ?? 0)) *
          bonus(session, quoted, query, request.here),
        complete: candidates.sessions.complete[reading.key] === 1,
        quoted,
      };
      const twin = originals.get(reading.identity);
      if (!twin || precedes(ranked, twin)) originals.set(reading.identity, ranked);
    }

    return [...originals.values()]
      .toSorted(
        (a, b) => changed(b) - changed(a) || b.score - a.score || b.session.updatedAt - a.session.updatedAt,
      )
      .slice(0, request.limit)
      .map(({ session, quoted, complete, file }) =>
        Object.assign(session, excerpt(quoted ? textOf(quoted) : '', reader.matchers), {
          ...(!complete && { partial: true }),
          ...(file && { file }),
        }),
      );
  }
}

function changed({ file }: Ranked): number {
  return Number(file?.action === 'changed');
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
