import type { Database } from 'better-sqlite3';
import { oneLine } from '../protocol/text.ts';
import { PassageStore } from './search/passage-store.ts';
import type { Source } from './sources/reader.ts';
import { toStored } from './stored-item.ts';

const TITLE_LENGTH = 120;

/** Stores sessions one at a time, holding no more of one in memory than a passage. */
export class SessionWriter {
  readonly #sql;
  readonly #passages: PassageStore;
  readonly #signal: Pick<AbortSignal, 'throwIfAborted'>;

  constructor(db: Database, signal: Pick<AbortSignal, 'throwIfAborted'>) {
    this.#signal = signal;
    this.#passages = new PassageStore(db);
    this.#sql = {
      session: db.prepare<[string, string], { key: number; stamp: string; title: string }>(
        'SELECT key, stamp, title FROM sessions WHERE agent = ? AND source = ?',
      ),
      addSession: db.prepare('INSERT INTO sessions (agent, source) VALUES (?, ?)'),
      describe: db.prepare(
        `UPDATE sessions SET stamp = @stamp, id = @id, workspace = @workspace, title = @title,
           updated_at = @updatedAt, listed = @listed, resumable = 1 WHERE key = @key`,
      ),
    };
  }

  /** Call it in a transaction. False if another baton has already stored this state of the source. */
  write(agent: string, source: Source): boolean {
    const known = this.#sql.session.get(agent, source.name);
    if (known?.stamp === source.stamp) return false;
    const key = known?.key ?? Number(this.#sql.addSession.run(agent, source.name).lastInsertRowid);

    const sink = this.#passages.replace(key);
    let updatedAt = 0;
    let firstPrompt: string | undefined;

    const facts = source.read((item) => {
      this.#signal.throwIfAborted();
      const stored = toStored(item);
      if (!stored) return;
      if (stored.type === 'user') firstPrompt ??= stored.text;
      updatedAt = Math.max(updatedAt, Math.round(stored.at));
      sink.add(stored);
    });
    const hasItems = sink.end();

    const title = oneLine(facts.title ?? firstPrompt ?? 'Untitled', TITLE_LENGTH);
    if (title !== known?.title) this.#passages.setTitle(key, title);
    const listed = Number(hasItems && !facts.child);
    const workspace = facts.workspace ?? '';
    this.#sql.describe.run({ key, stamp: source.stamp, id: facts.id, workspace, title, updatedAt, listed });
    return true;
  }
}
