import { readdirSync, statSync } from 'node:fs';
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
  const entries = attempt(folder, context, () => readdirSync(folder, { withFileTypes: true })) ?? [];
  // Joined once, as there can be thousands of entries.
  const prefix = join(folder, sep);
  return entries.flatMap((entry) => {
    const path = prefix + entry.name;
    if (name.test(entry.name)) return describeFile(path, context) ?? [];
    return depth > 0 && !entry.isFile() ? findFiles(path, depth - 1, name, context) : [];
  });
}

/** The folders in `folder`, and the links that may lead to one. */
export function findFolders(folder: string, context: ReaderContext): string[] {
  const entries = attempt(folder, context, () => readdirSync(folder, { withFileTypes: true })) ?? [];
  return entries.filter((entry) => !entry.isFile()).map((entry) => join(folder, entry.name));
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

function attempt<Result>(path: string, context: ReaderContext, look: () => Result): Result | undefined {
  try {
    return look();
  } catch (error) {
    if (codeOf(error) !== 'ENOENT' && codeOf(error) !== 'ENOTDIR') context.warn(path, messageOf(error));
    return undefined;
  }
}
