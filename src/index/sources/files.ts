import { type Dirent, readdirSync, statSync } from 'node:fs';
import { join, sep } from 'node:path';
import { codeOf, messageOf } from '../../system/errors.ts';
import type { ReaderContext } from './reader.ts';

export interface StoreFile {
  path: string;
  size: number;
  modifiedAt: number;
  stamp: string;
}

/** The files whose names match, in `folder` and up to `depth` levels of folders beneath it. */
export function findFiles(folder: string, depth: number, name: RegExp, context: ReaderContext): StoreFile[] {
  const found: StoreFile[] = [];
  const search = (parent: string, levels: number): void => {
    // Joined once, as there can be thousands of entries.
    const prefix = join(parent, sep);
    for (const entry of entriesOf(parent, context)) {
      if (name.test(entry.name)) {
        const file = describeFile(prefix + entry.name, context);
        if (file) found.push(file);
      } else if (levels > 0 && !entry.isFile()) search(prefix + entry.name, levels - 1);
    }
  };
  search(folder, depth);
  return found;
}

/** The folders in `folder`, and the links that may lead to one. */
export function findFolders(folder: string, context: ReaderContext): string[] {
  return entriesOf(folder, context)
    .filter((entry) => !entry.isFile())
    .map((entry) => join(folder, entry.name));
}

/** Only a regular file: reading a pipe would never end. */
export function describeFile(path: string, context: ReaderContext): StoreFile | undefined {
  const stats = attempt(path, context, () => statSync(path));
  if (!stats?.isFile()) return undefined;
  return {
    path,
    size: stats.size,
    modifiedAt: Math.round(stats.mtimeMs),
    stamp: `${stats.size}:${stats.mtimeMs}`,
  };
}

function entriesOf(folder: string, context: ReaderContext): Dirent[] {
  return attempt(folder, context, () => readdirSync(folder, { withFileTypes: true })) ?? [];
}

function attempt<Result>(path: string, context: ReaderContext, look: () => Result): Result | undefined {
  try {
    return look();
  } catch (error) {
    if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') context.warn(path, messageOf(error));
    return undefined;
  }
}
