import { createHash } from 'node:crypto';
import { lstatSync, readdirSync, readFileSync, readlinkSync, type Stats, realpathSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import type { Database, Statement } from 'better-sqlite3';
import { codeOf } from '../../system/errors.ts';
import { type BytePath, onDisk, type Version, toBytePath } from './version.ts';

export const MAX_FILE_BYTES = 10 * 2 ** 20;
/** A file this fresh could change again within one tick of a coarse clock, and keep its stamp. */
export const SETTLED_MS = 2000;

interface CachedHash {
  stamp: string;
  hash: string;
}

/** Copies of files, stored once by hash. A file is read again only when its size, times or inode differ. */
export class Objects {
  readonly #database: Database;
  readonly #known: Map<BytePath, CachedHash>;
  readonly #sql: Record<'get' | 'put' | 'use' | 'touch' | 'remember' | 'forget', Statement>;

  constructor(database: Database) {
    this.#database = database;
    const rows = database.prepare<[], CachedHash & { path: BytePath }>('SELECT * FROM files').all();
    this.#known = new Map(rows.map((row) => [row.path, row]));
    this.#sql = {
      get: database.prepare('SELECT bytes FROM blobs WHERE hash = ?').pluck(),
      put: database.prepare('INSERT OR IGNORE INTO blobs VALUES (?, ?)'),
      use: database.prepare('INSERT OR REPLACE INTO uses VALUES (?, ?, ?)'),
      touch: database.prepare('UPDATE uses SET at = ? WHERE hash = ?'),
      remember: database.prepare('INSERT OR REPLACE INTO files VALUES (?, ?, ?)'),
      forget: database.prepare('DELETE FROM files WHERE path = ?'),
    };
  }

  /** Runs many captures as one commit. */
  batch<Result>(task: () => Result): Result {
    try {
      return this.#database.transaction(task).immediate();
    } catch (error) {
      // It may name copies that were just rolled back.
      this.#known.clear();
      throw error;
    }
  }

  /** Saves what is at a path now. */
  capture(path: BytePath, stats = statOf(path)): Version | undefined {
    if (!stats) return undefined;
    const { mode, size, mtimeMs, ctimeMs, ino } = stats;
    if (stats.isDirectory()) return { mode };
    const stamp = `${size} ${mtimeMs} ${ctimeMs} ${ino}`;
    const known = this.#known.get(path);
    if (known?.stamp === stamp) return { mode, hash: known.hash };

    const isSettled = Date.now() - ctimeMs > SETTLED_MS;
    const bytes = contentOf(path, stats);
    this.#forget(path);
    if (!bytes) return { mode, unsaved: stamp };
    const hash = this.save(bytes);
    if (isSettled) {
      this.#sql.remember.run(path, stamp, hash);
      this.#known.set(path, { stamp, hash });
    }
    return { mode, hash };
  }

  /** Returns the hash that the bytes are stored under. */
  save(bytes: Buffer): string {
    const hash = createHash('sha256').update(bytes).digest('base64');
    this.#sql.put.run(hash, bytes);
    this.#sql.use.run(hash, bytes.length, Date.now());
    return hash;
  }

  /** Lets the copies of all other files age out. */
  keepOnly(present: ReadonlyMap<BytePath, unknown>): void {
    for (const path of this.#known.keys()) if (!present.has(path)) this.#forget(path);
  }

  read({ hash }: Version): Buffer | undefined {
    return hash === undefined ? undefined : (this.#sql.get.get(hash) as Buffer | undefined);
  }

  #forget(path: BytePath): void {
    const known = this.#known.get(path);
    if (!known) return;
    this.#sql.touch.run(Date.now(), known.hash);
    this.#sql.forget.run(path);
    this.#known.delete(path);
  }
}

export function statOf(path: BytePath): Stats | undefined {
  try {
    return lstatSync(onDisk(path), { throwIfNoEntry: false });
  } catch (error) {
    if (codeOf(error) === undefined) throw error;
    return undefined;
  }
}

export function namesIn(folder: BytePath): string[] | undefined {
  try {
    return readdirSync(onDisk(folder), 'latin1');
  } catch {
    return undefined;
  }
}

export function contentOf(path: BytePath, stats: Stats | undefined): Buffer | undefined {
  try {
    if (stats?.isSymbolicLink()) return readlinkSync(onDisk(path), 'buffer');
    return stats?.isFile() && stats.size <= MAX_FILE_BYTES ? readFileSync(onDisk(path)) : undefined;
  } catch {
    // Unreadable, or gone since it was listed.
    return undefined;
  }
}

/** Where a write to the path lands, whether or not anything is there yet. */
export function realBytePath(path: string): BytePath {
  try {
    return realpathSync.native(path, 'latin1');
  } catch (error) {
    if (codeOf(error) !== 'ENOENT') return toBytePath(path);
    if (statOf(toBytePath(path)))
      return realBytePath(resolve(realpathSync(dirname(path)), readlinkSync(path)));
    return join(realBytePath(dirname(path)), toBytePath(basename(path)));
  }
}
