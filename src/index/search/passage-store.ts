import type { Database } from 'better-sqlite3';
import { UserError } from '../../system/errors.ts';
import { lastPassageId, PASSAGES_PER_SESSION, passageId } from '../schema.ts';
import { type StoredItem, textOf } from '../stored-item.ts';
import { MESSAGE_BREAK, searchable } from '../words.ts';
import { prefixTokensOf } from './prefix-index.ts';

/** What the two full-text tables are given for a row. */
interface Tokens {
  text: string;
  prefixes: string;
}

/** A passage with all its work done but the writing. */
export interface PreparedPassage extends Tokens {
  json: string;
}

function tokensOf(texts: string[]): Tokens {
  const text = texts.map(searchable).join(MESSAGE_BREAK);
  return { text, prefixes: prefixTokensOf(text) };
}

export function preparePassage(items: StoredItem[]): PreparedPassage {
  return { json: JSON.stringify(items), ...tokensOf(items.map(textOf)) };
}

/** Writes the two full-text tables, which share their row ids. */
class FullText {
  readonly #sql;

  constructor(db: Database) {
    this.#sql = {
      putWords: db.prepare('REPLACE INTO words (rowid, text) VALUES (CAST(? AS INTEGER), ?)'),
      putPrefixes: db.prepare('REPLACE INTO cues (rowid, text) VALUES (CAST(? AS INTEGER), ?)'),
      dropWords: db.prepare('DELETE FROM words WHERE rowid = CAST(? AS INTEGER)'),
      dropPrefixes: db.prepare('DELETE FROM cues WHERE rowid = CAST(? AS INTEGER)'),
    };
  }

  put(id: number, { text, prefixes }: Tokens): void {
    this.#sql.putWords.run(id, text);
    this.#sql.putPrefixes.run(id, prefixes);
  }

  drop(id: number): void {
    this.#sql.dropWords.run(id);
    this.#sql.dropPrefixes.run(id);
  }
}

const PASSAGE_LENGTH = 24_000;
const PASSAGE_ITEMS = 200;

/** Takes a session's items in order, holding no more of them in memory than a passage. */
export interface ItemSink {
  add(item: StoredItem): void;
  /** Stores what is still held. False if the session has no items at all. */
  end(): boolean;
}

/** Cuts a session's items into passages. */
export function inPassages(put: (items: StoredItem[]) => void): ItemSink {
  let passage: StoredItem[] = [];
  let length = 0;
  let hasItems = false;
  const endPassage = (): void => {
    if (passage.length > 0) put(passage);
    passage = [];
    length = 0;
  };
  return {
    add(item) {
      hasItems = true;
      passage.push(item);
      length += item.text.length + (item.editNames?.length ?? 0);
      if (length >= PASSAGE_LENGTH || passage.length >= PASSAGE_ITEMS) endPassage();
    },
    end() {
      endPassage();
      return hasItems;
    },
  };
}

/** Keeps the items of sessions, by key, and the full-text index over them. Write in a transaction. */
export class PassageStore {
  readonly #sql;
  readonly #fullText: FullText;
  /** The ids of the passages and titles that have changed since the last flush. */
  readonly #changed = new Map<number, PreparedPassage | undefined>();

  constructor(db: Database) {
    this.#fullText = new FullText(db);
    this.#sql = {
      get: db.prepare<[number], string>('SELECT items FROM passages WHERE id = ?').pluck(),
      ids: db.prepare<[number, number], number>('SELECT id FROM passages WHERE id BETWEEN ? AND ?').pluck(),
      put: db.prepare('REPLACE INTO passages (id, items) VALUES (?, ?)'),
      drop: db.prepare('DELETE FROM passages WHERE id = ?'),
      title: db.prepare<[number], string>('SELECT title FROM sessions WHERE key = ?').pluck(),
    };
  }

  /** The items given take the place of those stored. Passages that come out the same are not written again. */
  replace(key: number): ItemSink {
    return this.#sink(key, 0, []);
  }

  /** As `replace`, for a session that was read elsewhere. */
  replaceWith(key: number, passages: PreparedPassage[]): void {
    for (const [at, passage] of passages.entries()) this.#put(passageId(key, at + 1), passage.json, passage);
    this.#dropAfter(key, passages.length);
  }

  /** The items given follow those stored. */
  append(key: number): ItemSink {
    const ids = this.#idsAfter(key, 0);
    const last = ids.at(-1);
    return last === undefined ? this.replace(key) : this.#sink(key, ids.length - 1, this.#read(last));
  }

  titleChanged(key: number): void {
    this.#changed.set(passageId(key, 0), undefined);
  }

  /**
   * Makes the changes searchable; call it before committing. FTS5 writes a segment at every savepoint and whenever
   * ids go backwards, so one sorted run is far cheaper. It reads what is stored, as a change may have been rolled back.
   */
  flush(): void {
    for (const [id, prepared] of [...this.#changed].toSorted(([a], [b]) => a - b)) {
      if (prepared && prepared.json === this.#sql.get.get(id)) {
        this.#fullText.put(id, prepared);
        continue;
      }
      const isTitle = id % PASSAGES_PER_SESSION === 0;
      const texts = isTitle ? this.#sql.title.all(id / PASSAGES_PER_SESSION) : this.#read(id).map(textOf);
      if (texts.length > 0) this.#fullText.put(id, tokensOf(texts));
    }
    this.#changed.clear();
  }

  /** Drops the items and the title. */
  remove(key: number): void {
    this.#dropAfter(key, 0);
    this.#fullText.drop(passageId(key, 0));
  }

  *items(key: number): Generator<StoredItem> {
    for (const id of this.#idsAfter(key, 0)) yield* this.#read(id);
  }

  #sink(key: number, kept: number, reopened: StoredItem[]): ItemSink {
    let count = kept;
    const sink = inPassages((items) => {
      if (++count === PASSAGES_PER_SESSION)
        throw new UserError(`longer than the limit of ${count - 1} passages`);
      this.#put(passageId(key, count), JSON.stringify(items));
    });
    const end = (): boolean => {
      const hasItems = sink.end();
      this.#dropAfter(key, count);
      return hasItems;
    };
    for (const item of reopened) sink.add(item);
    return { add: sink.add, end };
  }

  #read(id: number): StoredItem[] {
    return JSON.parse(this.#sql.get.get(id) ?? '[]') as StoredItem[];
  }

  #put(id: number, json: string, prepared?: PreparedPassage): void {
    if (this.#sql.get.get(id) === json) return;
    this.#sql.put.run(id, json);
    this.#changed.set(id, prepared);
  }

  #idsAfter(key: number, count: number): number[] {
    return this.#sql.ids.all(passageId(key, count + 1), lastPassageId(key));
  }

  #dropAfter(key: number, count: number): void {
    for (const id of this.#idsAfter(key, count)) {
      this.#sql.drop.run(id);
      this.#fullText.drop(id);
    }
  }
}
