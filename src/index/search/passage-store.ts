import type { Database } from 'better-sqlite3';
import { UserError } from '../../protocol/errors.ts';
import { lastPassageId, PASSAGES_PER_SESSION, passageId } from '../schema.ts';
import { type StoredItem, textOf } from '../stored-item.ts';
import { MESSAGE_BREAK, searchable, wordStarts } from '../words.ts';

const PASSAGE_LENGTH = 24_000;
const PASSAGE_ITEMS = 200;

/** Takes a session's items in order, holding no more of them in memory than a passage. */
export interface ItemSink {
  add(item: StoredItem): void;
  /** Stores what is still held. False if the session has no items at all. */
  end(): boolean;
}

/** Keeps the items of sessions, by key, and the full-text index over them. Write in a transaction. */
export class PassageStore {
  readonly #sql;

  constructor(db: Database) {
    this.#sql = {
      get: db.prepare<[number], string>('SELECT items FROM passages WHERE id = ?').pluck(),
      ids: db.prepare<[number, number], number>('SELECT id FROM passages WHERE id BETWEEN ? AND ?').pluck(),
      put: db.prepare('REPLACE INTO passages (id, items) VALUES (?, ?)'),
      drop: db.prepare('DELETE FROM passages WHERE id = ?'),
      putWords: db.prepare('REPLACE INTO words (rowid, text) VALUES (CAST(? AS INTEGER), ?)'),
      putStarts: db.prepare('REPLACE INTO starts (rowid, text) VALUES (CAST(? AS INTEGER), ?)'),
      dropStarts: db.prepare('DELETE FROM starts WHERE rowid = CAST(? AS INTEGER)'),
      dropWords: db.prepare('DELETE FROM words WHERE rowid = CAST(? AS INTEGER)'),
    };
  }

  /** The items given take the place of those stored. Passages that come out the same are not written again. */
  replace(key: number): ItemSink {
    return this.#sink(key, 0, []);
  }

  /** The items given follow those stored. */
  append(key: number): ItemSink {
    const ids = this.#idsAfter(key, 0);
    const last = ids.at(-1);
    return last === undefined ? this.replace(key) : this.#sink(key, ids.length - 1, this.#read(last));
  }

  setTitle(key: number, title: string): void {
    this.#index(passageId(key, 0), [title]);
  }

  /** Drops the items and the title. */
  remove(key: number): void {
    this.#dropAfter(key, 0);
    this.#unindex(passageId(key, 0));
  }

  *items(key: number): Generator<StoredItem> {
    for (const id of this.#idsAfter(key, 0)) yield* this.#read(id);
  }

  #sink(key: number, kept: number, reopened: StoredItem[]): ItemSink {
    let count = kept;
    let passage: StoredItem[] = [];
    let length = 0;
    const endPassage = (): void => {
      if (++count === PASSAGES_PER_SESSION)
        throw new UserError(`longer than the limit of ${count - 1} passages`);
      this.#put(passageId(key, count), passage);
      passage = [];
      length = 0;
    };
    const add = (item: StoredItem): void => {
      passage.push(item);
      length += item.text.length;
      if (length >= PASSAGE_LENGTH || passage.length >= PASSAGE_ITEMS) endPassage();
    };
    const end = (): boolean => {
      if (passage.length > 0) endPassage();
      this.#dropAfter(key, count);
      return count > 0;
    };
    for (const item of reopened) add(item);
    return { add, end };
  }

  #read(id: number): StoredItem[] {
    return JSON.parse(this.#sql.get.get(id) ?? '[]') as StoredItem[];
  }

  #put(id: number, items: StoredItem[]): void {
    const json = JSON.stringify(items);
    if (this.#sql.get.get(id) === json) return;
    this.#sql.put.run(id, json);
    this.#index(id, items.map(textOf));
  }

  #index(id: number, texts: string[]): void {
    const text = texts.map(searchable).join(MESSAGE_BREAK);
    this.#sql.putWords.run(id, text);
    this.#sql.putStarts.run(id, wordStarts(text));
  }

  #unindex(id: number): void {
    this.#sql.dropWords.run(id);
    this.#sql.dropStarts.run(id);
  }

  #idsAfter(key: number, count: number): number[] {
    return this.#sql.ids.all(passageId(key, count + 1), lastPassageId(key));
  }

  #dropAfter(key: number, count: number): void {
    for (const id of this.#idsAfter(key, count)) {
      this.#sql.drop.run(id);
      this.#unindex(id);
    }
  }
}
