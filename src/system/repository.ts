import { access } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';

/** The nearest folder at or above `folder` that holds `.git`, which in a worktree is a file. */
export async function findRepositoryRoot(folder: string): Promise<string | undefined> {
  for (const candidate of foldersDownTo(folder, '/').toReversed()) {
    const found = await access(join(candidate, '.git')).then(
      () => true,
      () => false,
    );
    if (found) return candidate;
  }
  return undefined;
}

/** Every folder from `root` down to `folder`; without a root, `folder` alone. */
export function foldersDownTo(folder: string, root: string | undefined): string[] {
  const here = resolve(folder);
  const parent = dirname(here);
  if (root === undefined || here === root || here === parent) return [here];
  return [...foldersDownTo(parent, root), here];
}
