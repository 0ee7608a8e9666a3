import type { Database } from 'better-sqlite3';
import { MESSAGE_BREAK, searchable } from '../words.ts';
import { prefixTokensOf } from './prefix-index.ts';

/** Writes the two full-text tables, which share their row ids. */
export class FullText {
  readonly #sql;

  constructor(db: Database) {
    this.#sql = {
      putWords: db.prepare('REPLACE INTO words (rowid, text) VALUES (CAST(? AS INTEGER), ?)'),
      putPrefixes: db.prepare('REPLACE INTO cues (rowid, text) VALUES (CAST(? AS INTEGER), ?)'),
      dropWords: db.prepare('DELETE FROM words WHERE rowid = CAST(? AS INTEGER)'),
      dropPrefixes: db.prepare('DELETE FROM cues WHERE rowid = CAST(? AS INTEGER)'),
    };
  }

  put(id: number, texts: string[]): void {
    const text = texts.map(searchable).join(MESSAGE_BREAK);
    this.#sql.putWords.run(id, text);
    this.#sql.putPrefixes.run(id, prefixTokensOf(text));
  }

  drop(id: number): void {
    this.#sql.dropWords.run(id);
    this.#sql.dropPrefixes.run(id);
  }
}
