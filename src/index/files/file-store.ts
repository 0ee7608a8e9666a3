import { basename, isAbsolute, resolve } from 'node:path';
import type { Database } from 'better-sqlite3';
import type { Paths } from '../../config/paths.ts';
import { originOf } from '../../config/worktree-records.ts';
import type { Item } from '../../protocol/transcript.ts';
import { expandHome } from '../../system/locate.ts';
import { maskSecrets } from '../../system/secrets.ts';
import { type FileCall, fileCallOf } from '../file-calls.ts';
import { PassageStore } from '../search/passage-store.ts';
import type { StoredItem } from '../stored-item.ts';
import { MAX_PATH_LENGTH, projectPath } from './project-path.ts';

const MAX_CACHED_PATHS = 50_000;
const RECOVERED_AT_ONCE = 200;
/** Codex reports these with no exit code. */
const NOT_APPLIED = /^(?:apply_patch verification failed|(?:patch|exec command) rejected|aborted\b)/;

export interface FileUse {
  /** As the call wrote it, or as `StoredPaths` gives it. */
  path: string;
  changed: boolean;
  at: number;
}

type DatedCall = Omit<FileCall, 'texts'> & { at: number };

/** Gathers the files that a session's calls changed and read, from its items in order. */
export class FileUses {
  readonly #uses = new Map<string, FileUse>();
  /** By id, until the result says whether the call went through. */
  readonly #unanswered = new Map<string, DatedCall>();
  #latestCalls: string[] = [];

  add(item: Item): void {
    if (item.imported) return;
    if (item.type === 'tool')
      this.#settle(item.callId, item.status === 'ok' && !NOT_APPLIED.test(item.output));
    if (item.type !== 'assistant') return;
    this.#latestCalls = item.calls.map(({ id }) => id);
    for (const call of item.calls) {
      // Some agents use an id again.
      this.#settle(call.id, true);
      const found = fileCallOf(call);
      if (found) this.#unanswered.set(call.id, { action: found.action, paths: found.paths, at: item.at });
    }
  }

  /** Whether the session stops at an edit that may yet be refused. */
  get awaitsEdit(): boolean {
    return this.#latestCalls.some((id) => this.#unanswered.get(id)?.action === 'changed');
  }

  /** Each file's last change, or else its last read. Some agents record no results, so a call without one counts. */
  list(): FileUse[] {
    for (const call of this.#unanswered.values()) this.#count(call);
    return [...this.#uses.values()];
  }

  #settle(id: string, succeeded: boolean): void {
    const call = this.#unanswered.get(id);
    this.#unanswered.delete(id);
    if (call && succeeded) this.#count(call);
  }

  #count({ action, paths, at }: DatedCall): void {
    const changed = action === 'changed';
    for (const path of paths) {
      const known = this.#uses.get(path);
      if (!known || (known.changed === changed ? at > known.at : changed))
        this.#uses.set(path, { path, changed, at });
    }
  }
}

/** Gives each file the one name under which it is stored. */
export class StoredPaths {
  readonly #paths: Paths;
  readonly #projectPaths = new Map<string, string>();

  constructor(paths: Paths) {
    this.#paths = paths;
  }

  of(uses: FileUse[], workspace = ''): FileUse[] {
    return uses
      .filter(({ path }) => path.length <= MAX_PATH_LENGTH && !path.includes('://'))
      .map((use) => ({ ...use, path: this.#storedPath(expandHome(use.path, this.#paths.home), workspace) }));
  }

  /** With no workspace to go by, a relative path is kept as it is, and is found by its ending. */
  #storedPath(named: string, workspace: string): string {
    if (!isAbsolute(named) && !isAbsolute(workspace)) return maskSecrets(named).normalize();
    const absolute = resolve(workspace, named);
    if (this.#projectPaths.size === MAX_CACHED_PATHS) this.#projectPaths.clear();
    // The record of a worktree outlives its folder.
    const path =
      this.#projectPaths.get(absolute) ?? maskSecrets(originOf(this.#paths, projectPath(absolute)));
    this.#projectPaths.set(absolute, path);
    return path;
  }
}

/** Keeps which files each session changed and read. Write in a transaction. */
export class FileStore {
  readonly #sql;
  readonly #db: Database;
  readonly storedPaths: StoredPaths;

  constructor(db: Database, paths: Paths) {
    this.#db = db;
    this.storedPaths = new StoredPaths(paths);
    this.#sql = {
      put: db.prepare(
        `INSERT INTO file_uses (session, path, name, changed, at) VALUES (?, ?, ?, ?, ?)
         ON CONFLICT DO UPDATE SET changed = excluded.changed, at = excluded.at
           WHERE (excluded.changed, excluded.at) > (changed, at)`,
      ),
      drop: db.prepare('DELETE FROM file_uses WHERE session = ?'),
      missing: db.prepare<[number], { key: number; workspace: string }>(
        'SELECT key, workspace FROM missing_file_uses CROSS JOIN sessions ON key = session LIMIT ?',
      ),
      found: db.prepare('DELETE FROM missing_file_uses WHERE session = ?'),
    };
  }

  /** Here and in `append`, the paths must come from `storedPaths`. */
  replace(key: number, uses: FileUse[]): void {
    this.#sql.drop.run(key);
    this.#sql.found.run(key);
    this.append(key, uses);
  }

  append(key: number, uses: FileUse[]): void {
    for (const { path, changed, at } of uses)
      this.#sql.put.run(key, path, basename(path), Number(changed), Math.round(at));
  }

  /** Whether any session was indexed before files were, and has not been read since. */
  get hasMissing(): boolean {
    return this.#sql.missing.get(1) !== undefined;
  }

  /** Takes the files of some such sessions from their stored calls, which are all that is left of a deleted one. */
  recoverSome(): void {
    const passages = new PassageStore(this.#db);
    for (const { key, workspace } of this.#sql.missing.all(RECOVERED_AT_ONCE)) {
      const uses = new FileUses();
      for (const item of passages.items(key)) uses.add(withPathLists(item));
      this.replace(key, this.storedPaths.of(uses.list(), workspace));
    }
  }
}

/** A stored call has its list of paths joined by spaces. */
function withPathLists(item: StoredItem): Item {
  if (item.type !== 'assistant') return item;
  const calls = item.calls.map(({ args, ...call }) => ({
    ...call,
    args: typeof args.paths === 'string' ? { ...args, paths: args.paths.split(' ') } : args,
  }));
  return { ...item, calls };
}
