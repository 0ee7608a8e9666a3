import type { Database } from 'better-sqlite3';
import type { Paths } from '../config/paths.ts';
import type { Item } from '../protocol/transcript.ts';
import { FileStore, FileUses } from './files/file-store.ts';
import type { PreparedSession, Summary } from './read-ahead.ts';
import { type ItemSink, PassageStore } from './search/passage-store.ts';
import { noteForTitle, sessionTitle } from './session-title.ts';
import type { SessionFacts, Source } from './sources/reader.ts';
import { toStored } from './stored-item.ts';
import { RequestStore } from './usage/request-store.ts';

export interface SourceToRead {
  agent: string;
  source: Source;
  /** The reader's version. It prefixes the stored stamp, so that a session that an older reader stored is read again whole. */
  revision: string;
}

interface StoredRow extends Summary {
  key: number;
  stamp: string;
  title: string;
  cursor: string | null;
}

interface IndexedSoFar extends Summary {
  facts: SessionFacts;
  hasItems: boolean;
  awaitsEdit: boolean;
}

/** Stores sessions one at a time, holding no more of one in memory than a passage. */
export class SessionWriter {
  readonly #sql;
  readonly #passages: PassageStore;
  readonly #requests: RequestStore;
  readonly #files: FileStore;
  readonly #signal: Pick<AbortSignal, 'throwIfAborted'>;

  constructor(db: Database, paths: Paths, signal: Pick<AbortSignal, 'throwIfAborted'>) {
    this.#signal = signal;
    this.#passages = new PassageStore(db);
    this.#requests = new RequestStore(db);
    this.#files = new FileStore(db, paths);
    this.#sql = {
      session: db.prepare<[string, string], StoredRow>(
        `SELECT key, stamp, title, updated_at AS updatedAt, cursor, first_prompt AS firstPrompt
         FROM sessions LEFT JOIN bookmarks USING (key) WHERE agent = ? AND source = ?`,
      ),
      forgotten: db.prepare('SELECT 1 FROM forgotten WHERE agent = ? AND source = ?'),
      bookmark: db.prepare('REPLACE INTO bookmarks (key, cursor, first_prompt) VALUES (?, ?, ?)'),
      addSession: db.prepare('INSERT INTO sessions (agent, source) VALUES (?, ?)'),
      describe: db.prepare(
        `UPDATE sessions SET stamp = @stamp, id = @id, workspace = @workspace, title = @title,
           updated_at = @updatedAt, listed = @listed, resumable = 1 WHERE key = @key`,
      ),
    };
  }

  /** Call it in a transaction. False if another baton has meanwhile stored this state of the source, or forgotten it. */
  write(job: SourceToRead, prepared?: PreparedSession): boolean {
    const { agent, source, revision } = job;
    const stamp = revision + source.stamp;
    const known = this.#sql.session.get(agent, source.name);
    if (known?.stamp === stamp || this.#sql.forgotten.get(agent, source.name)) return false;
    const key = known?.key ?? Number(this.#sql.addSession.run(agent, source.name).lastInsertRowid);
    const {
      facts,
      hasItems,
      awaitsEdit,
      updatedAt: lastItemAt,
      firstPrompt,
      purpose,
    } = (known && this.#readRest(job, known)) ??
    (prepared ? this.#copy(job, key, prepared) : this.#readWhole(job, key));

    const title = sessionTitle(facts.title, { firstPrompt, purpose });
    // A sub-agent's session keeps only its row, so that it opens by id.
    if (facts.child) this.#passages.remove(key);
    else if (title !== known?.title) this.#passages.titleChanged(key);
    const listed = Number(hasItems && !facts.child);
    const updatedAt = Math.max(lastItemAt, facts.usedAt ?? 0);
    const workspace = facts.workspace ?? '';
    this.#sql.describe.run({ key, stamp, id: facts.id, workspace, title, updatedAt, listed });
    // A reader that goes on from its cursor drops the result of a call before it, which may be a refusal.
    this.#sql.bookmark.run(key, awaitsEdit ? null : (facts.cursor ?? null), firstPrompt);
    return true;
  }

  /** Makes what was written searchable. Call it before the transaction ends. */
  flush(): void {
    this.#passages.flush();
  }

  #copy(
    { agent }: SourceToRead,
    key: number,
    { passages, requests, files, ...rest }: PreparedSession,
  ): IndexedSoFar {
    this.#signal.throwIfAborted();
    this.#passages.replaceWith(key, passages);
    this.#requests.remove(key);
    const count = this.#requests.append(key, agent);
    for (const request of requests) count(request);
    this.#files.replace(key, files);
    return { ...rest, hasItems: passages.length > 0 };
  }

  #readWhole({ agent, source }: SourceToRead, key: number): IndexedSoFar {
    const summary: Summary = { updatedAt: 0, firstPrompt: null };
    const sink = this.#passages.replace(key);
    this.#requests.remove(key);
    const files = new FileUses();
    const facts = source.read(
      itemIndexer(sink, summary, files, this.#signal),
      this.#requests.append(key, agent),
    );
    this.#files.replace(key, this.#files.storedPaths.of(files.list(), facts.workspace));
    return { ...summary, facts, awaitsEdit: files.awaitsEdit, hasItems: sink.end() };
  }

  #readRest({ agent, source, revision }: SourceToRead, known: StoredRow): IndexedSoFar | undefined {
    const { key, stamp, cursor, updatedAt, firstPrompt } = known;
    if (cursor === null || !stamp.startsWith(revision)) return undefined;
    const summary = { updatedAt, firstPrompt, purpose: known.title };
    const sink = this.#passages.append(key);
    const count = this.#requests.append(key, agent);
    const files = new FileUses();
    const facts = source.resume?.(cursor, itemIndexer(sink, summary, files, this.#signal), count);
    if (facts) this.#files.append(key, this.#files.storedPaths.of(files.list(), facts.workspace));
    return facts && { ...summary, facts, awaitsEdit: files.awaitsEdit, hasItems: sink.end() };
  }
}

/** Returns the function to give a session's items to. It fills in `sink`, `summary` and `files`. */
export function itemIndexer(
  sink: ItemSink,
  summary: Summary,
  files: FileUses,
  signal?: Pick<AbortSignal, 'throwIfAborted'>,
): (item: Item) => void {
  return (item) => {
    signal?.throwIfAborted();
    files.add(item);
    noteForTitle(item, summary);
    const stored = toStored(item);
    if (!stored) return;
    summary.updatedAt = Math.max(summary.updatedAt, Math.round(stored.at));
    sink.add(stored);
  };
}
