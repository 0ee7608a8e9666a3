import type { Database } from 'better-sqlite3';
import type { HistoryQuery, IndexedSession, SessionHit, SessionRef } from '../../protocol/history.ts';
import type { Item } from '../../protocol/transcript.ts';
import { lastPassageId, passageId } from '../schema.ts';
import { type StoredItem, textOf } from '../stored-item.ts';
import { Excerpter } from './excerpt.ts';
import { parseQuery } from './query.ts';
import { type Match, matchSessions } from './ranking.ts';

const PREVIEW_ITEMS = 6;

type SessionRow = Omit<IndexedSession, 'resumable'> & { key: number; resumable: number };

const COLUMNS = 's.key, s.agent, s.id, s.workspace, s.title, s.updated_at AS updatedAt, s.resumable';
const FILTERS = `s.listed AND s.updated_at >= @since AND (@agent IS NULL OR s.agent = @agent)
  AND (@folder IS NULL OR instr(s.workspace || '/', @folder) = 1)`;

/** Answers questions from the index as it stands. It only reads, so it never waits for a refresh. */
export class Searcher {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  search(query: HistoryQuery): SessionHit[] {
    const terms = parseQuery(query.text, query.asYouType);
    const matches = query.text.trim() === '' ? undefined : matchSessions(this.#db, terms);
    const excerpter = new Excerpter(terms);
    return this.#rows(query, matches).map((row) => {
      const texts = this.#passage(row.key, matches?.get(row.key)?.passage).map(textOf);
      // With no match in the conversation, its last words say where it stopped.
      return { ...toSession(row), ...excerpter.snippet(texts.at(excerpter.best(texts)) ?? '') };
    });
  }

  lookUp({ agent, id }: SessionRef): IndexedSession[] {
    return this.#db
      .prepare<[SessionRef], SessionRow>(
        `SELECT ${COLUMNS} FROM sessions s WHERE agent = @agent AND instr(id, @id) = 1 ORDER BY updated_at DESC`,
      )
      .all({ agent, id })
      .map(toSession);
  }

  preview({ agent, id }: SessionRef, text: string): Item[] {
    const key = this.#db
      .prepare<[string, string], number>('SELECT key FROM sessions WHERE agent = ? AND id = ?')
      .pluck()
      .get(agent, id);
    if (key === undefined) return [];
    const terms = parseQuery(text, true);
    const match = matchSessions(this.#db, terms, [passageId(key, 0), lastPassageId(key)]).get(key);
    const items = this.#passage(key, match?.passage);
    const best = match?.passage === undefined ? -1 : new Excerpter(terms).best(items.map(textOf));
    if (best < 0) return items.slice(-PREVIEW_ITEMS);
    const start = Math.max(0, best - 1);
    return items.slice(start, start + PREVIEW_ITEMS);
  }

  /** The best of the matches that pass the filters or, with none given, the latest sessions that do. */
  #rows(query: HistoryQuery, matches: Map<number, Match> | undefined): SessionRow[] {
    const filters = {
      agent: query.agent ?? null,
      folder: query.workspace?.replace(/\/*$/, '/') ?? null,
      since: query.since ?? 0,
      limit: query.limit,
    };
    if (!matches) {
      return this.#db
        .prepare<[object], SessionRow>(
          `SELECT ${COLUMNS} FROM sessions s WHERE ${FILTERS} ORDER BY s.updated_at DESC LIMIT @limit`,
        )
        .all(filters);
    }
    const scores = JSON.stringify(Object.fromEntries([...matches].map(([key, { score }]) => [key, score])));
    return this.#db
      .prepare<[object], SessionRow>(
        `SELECT ${COLUMNS} FROM json_each(@scores) score CROSS JOIN sessions s ON s.key = CAST(score.key AS INTEGER)
         WHERE ${FILTERS} ORDER BY score.value DESC, s.updated_at DESC LIMIT @limit`,
      )
      .all({ ...filters, scores });
  }

  /** That passage of the session, or its last. */
  #passage(key: number, id = lastPassageId(key)): StoredItem[] {
    const json = this.#db
      .prepare<[number, number], string>(
        'SELECT items FROM passages WHERE id BETWEEN ? AND ? ORDER BY id DESC LIMIT 1',
      )
      .pluck()
      .get(passageId(key, 1), id);
    return json === undefined ? [] : (JSON.parse(json) as StoredItem[]);
  }
}

function toSession({ agent, id, workspace, title, updatedAt, resumable }: SessionRow): IndexedSession {
  return { agent, id, workspace, title, updatedAt, resumable: resumable === 1 };
}
