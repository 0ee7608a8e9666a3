import type { Database } from 'better-sqlite3';
import type { HistoryQuery, IndexedSession, SessionRef } from '../../protocol/history.ts';
import { HISTORY_AGENTS } from '../../registry/agents.ts';
import { fromRow, SESSION_COLUMNS, type SessionRow } from '../sessions.ts';
import type { Period } from './dates.ts';

/** Up to this share of the sessions are quicker to fetch one by one than to pick from the list of all. */
const FEW = 0.1;
/** While someone types, that list serves many searches. */
const FEW_WHILE_TYPING = 1000;

export type Filters = Pick<HistoryQuery, 'agent' | 'workspace' | 'since'>;

const FILTERS = `listed AND updated_at >= @since AND (@agent IS NULL OR agent = @agent)
  AND (@folder IS NULL OR instr(workspace || '/', @folder) = 1)`;

/** What a search needs to know of sessions, apart from their text. */
export class SessionList {
  readonly #db: Database;
  readonly #byKey;
  readonly #version;
  #kept: { state: string; keys: number[] } | undefined;

  constructor(db: Database) {
    this.#db = db;
    this.#version = db.prepare('SELECT data_version, total_changes() FROM pragma_data_version');
    this.#byKey = db.prepare<[number], SessionRow>(`SELECT ${SESSION_COLUMNS} FROM sessions WHERE key = ?`);
  }

  get(key: number): IndexedSession | undefined {
    const row = this.#byKey.get(key);
    return row && fromRow(row);
  }

  keyOf({ agent, id }: SessionRef): number | undefined {
    return this.#db
      .prepare<[string, string], number>('SELECT key FROM sessions WHERE agent = ? AND id = ?')
      .pluck()
      .get(agent, id);
  }

  agents(): string[] {
    const any = this.#db.prepare('SELECT 1 FROM sessions WHERE agent = ? AND listed');
    return HISTORY_AGENTS.filter((agent) => any.get(agent));
  }

  latest(filters: Filters, limit: number): number[] {
    return this.#keys(filters, '1', { limit });
  }

  /** Those of the keys that pass the filters, latest first. */
  among(keys: number[], lastKey: number, filters: Filters & Pick<HistoryQuery, 'asYouType'>): number[] {
    if (keys.length > (filters.asYouType ? FEW_WHILE_TYPING : lastKey * FEW)) {
      const wanted = new Uint8Array(lastKey + 1);
      keys.forEach((key) => (wanted[key] = 1));
      return this.#all(filters).filter((key) => wanted[key]);
    }
    const values = { keys: JSON.stringify(keys) };
    return this.#keys(filters, 'key IN (SELECT value FROM json_each(@keys))', values);
  }

  endedIn({ from, to }: Period): number[] {
    return this.#keys({ since: from }, 'updated_at <= @to', { to });
  }

  /** Kept from one keystroke to the next, until the index or the filters change. */
  #all({ agent, workspace, since }: Filters): number[] {
    const state = JSON.stringify([this.#version.get(), agent, workspace, since]);
    if (this.#kept?.state !== state)
      this.#kept = { state, keys: this.#keys({ agent, workspace, since }, '1', {}) };
    return this.#kept.keys;
  }

  #keys({ agent, workspace, since }: Filters, condition: string, values: object): number[] {
    const folder = workspace?.replace(/\/*$/, '/') ?? null;
    const json = this.#db
      .prepare<[object], string>(
        `SELECT json_group_array(key) FROM
           (SELECT key FROM sessions WHERE ${FILTERS} AND ${condition} ORDER BY updated_at DESC LIMIT @limit)`,
      )
      .pluck()
      .get({ agent: agent ?? null, folder, since: since ?? 0, limit: -1, ...values });
    return JSON.parse(json ?? '[]') as number[];
  }
}
