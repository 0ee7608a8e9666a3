import type { Database } from 'better-sqlite3';
import { UserError } from '../protocol/errors.ts';
import { oneLine } from '../protocol/text.ts';
import { lastPassageId, PASSAGES_PER_SESSION, passageId } from './schema.ts';
import type { Source } from './sources/reader.ts';
import { type StoredItem, textOf, toStored } from './stored-item.ts';
import { searchable } from './words.ts';

const PASSAGE_LENGTH = 24_000;
const PASSAGE_ITEMS = 200;
const TITLE_LENGTH = 120;

/** Stores sessions one at a time, holding no more of one in memory than a passage. */
export class SessionWriter {
  readonly #sql;
  readonly #signal: Pick<AbortSignal, 'throwIfAborted'>;

  constructor(db: Database, signal: Pick<AbortSignal, 'throwIfAborted'>) {
    this.#signal = signal;
    this.#sql = {
      session: db.prepare<[string, string], { key: number; stamp: string; title: string }>(
        'SELECT key, stamp, title FROM sessions WHERE agent = ? AND source = ?',
      ),
      addSession: db.prepare('INSERT INTO sessions (agent, source) VALUES (?, ?)'),
      describe: db.prepare(
        `UPDATE sessions SET stamp = @stamp, id = @id, workspace = @workspace, title = @title,
           updated_at = @updatedAt, listed = @listed, resumable = 1 WHERE key = @key`,
      ),
      passage: db.prepare<[number], string>('SELECT items FROM passages WHERE id = ?').pluck(),
      passageIds: db
        .prepare<[number, number], number>('SELECT id FROM passages WHERE id BETWEEN ? AND ?')
        .pluck(),
      putPassage: db.prepare('REPLACE INTO passages (id, items) VALUES (?, ?)'),
      dropPassage: db.prepare('DELETE FROM passages WHERE id = ?'),
      putWords: db.prepare('REPLACE INTO words (rowid, text) VALUES (CAST(? AS INTEGER), ?)'),
      dropWords: db.prepare('DELETE FROM words WHERE rowid = CAST(? AS INTEGER)'),
    };
  }

  /** Call it in a transaction. False if another baton has already stored this state of the source. */
  write(agent: string, source: Source): boolean {
    const known = this.#sql.session.get(agent, source.name);
    if (known?.stamp === source.stamp) return false;
    const key = known?.key ?? Number(this.#sql.addSession.run(agent, source.name).lastInsertRowid);

    let passage: StoredItem[] = [];
    let length = 0;
    let count = 0;
    let updatedAt = 0;
    let firstPrompt: string | undefined;
    const endPassage = (): void => {
      if (++count === PASSAGES_PER_SESSION)
        throw new UserError(`longer than the limit of ${count - 1} passages`);
      this.#putPassage(passageId(key, count), passage);
      passage = [];
      length = 0;
    };

    const facts = source.read((item) => {
      this.#signal.throwIfAborted();
      const stored = toStored(item);
      if (!stored) return;
      if (stored.type === 'user') firstPrompt ??= stored.text;
      updatedAt = Math.max(updatedAt, Math.round(stored.at));
      passage.push(stored);
      length += stored.text.length;
      if (length >= PASSAGE_LENGTH || passage.length >= PASSAGE_ITEMS) endPassage();
    });
    if (passage.length > 0) endPassage();
    this.#dropPassagesAfter(key, count);

    const title = oneLine(facts.title ?? firstPrompt ?? 'Untitled', TITLE_LENGTH);
    if (title !== known?.title) this.#sql.putWords.run(passageId(key, 0), searchable(title));
    const listed = Number(count > 0 && !facts.child);
    const workspace = facts.workspace ?? '';
    this.#sql.describe.run({ key, stamp: source.stamp, id: facts.id, workspace, title, updatedAt, listed });
    return true;
  }

  #putPassage(id: number, items: StoredItem[]): void {
    const json = JSON.stringify(items);
    if (this.#sql.passage.get(id) === json) return;
    this.#sql.putPassage.run(id, json);
    this.#sql.putWords.run(id, searchable(items.map(textOf).join('\n')));
  }

  #dropPassagesAfter(key: number, count: number): void {
    for (const id of this.#sql.passageIds.all(passageId(key, count + 1), lastPassageId(key))) {
      this.#sql.dropPassage.run(id);
      this.#sql.dropWords.run(id);
    }
  }
}
