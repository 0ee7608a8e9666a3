import { dirname } from 'node:path';
import { isWithin } from '../../system/within.ts';

/** What a command may do with the files. All paths are real, and whatever is not named is read-only. */
export interface SandboxLayout {
  writable: string[];
  /** Exceptions inside what is writable or hidden. */
  readOnly: string[];
  hidden: { path: string; isFolder: boolean }[];
  /** The session's own temporary folder. */
  temp: string;
}

/** The folders that must not be renamed, since that would carry a protected path out from under its rule. */
export function pinnedFolders({ writable, readOnly, hidden }: SandboxLayout): string[] {
  const closed = [...readOnly, ...hidden.map(({ path }) => path)];
  const parents = new Set<string>();
  for (const path of [...closed, ...writable])
    for (let folder = dirname(path); folder !== '/'; folder = dirname(folder)) parents.add(folder);
  return [...parents].filter((folder) =>
    writable.some(
      (root) =>
        root !== folder &&
        isWithin(root, folder) &&
        !closed.some((path) => isWithin(root, path) && isWithin(path, folder)),
    ),
  );
}

/** Leaves out the entries that lie in another. */
export function outermost<Entry extends { path: string }>(entries: Entry[]): Entry[] {
  const kept: Entry[] = [];
  for (const entry of entries.toSorted((a, b) => a.path.length - b.path.length))
    if (!kept.some(({ path }) => isWithin(path, entry.path))) kept.push(entry);
  return kept;
}
