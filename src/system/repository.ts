import { lstatSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';

/** The nearest repository or worktree at or above `folder`. */
export function findRepositoryRoot(folder: string): string | undefined {
  return foldersDownTo(folder, '/').findLast((candidate) => isGitEntry(join(candidate, '.git')));
}

/** Whether a `.git` is git's own folder, or a worktree's file. Sandboxes leave empty ones behind. */
export function isGitEntry(path: string | Buffer): boolean {
  try {
    // Most folders have none, and an exception for each is slow.
    const stats = statSync(path, { throwIfNoEntry: false });
    if (!stats) return false;
    if (stats.isFile()) return stats.size > 0;
    lstatSync(Buffer.concat([Buffer.from(path), Buffer.from('/HEAD')]));
    return true;
  } catch {
    return false;
  }
}

/** Every folder from `root` down to `folder`; without a root, `folder` alone. */
export function foldersDownTo(folder: string, root: string | undefined): string[] {
  const here = resolve(folder);
  const parent = dirname(here);
  if (root === undefined || here === root || here === parent) return [here];
  return [...foldersDownTo(parent, root), here];
}
