import { existsSync } from 'node:fs';
import { lstat, readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { codeOf, messageOf, UserError } from '../../system/errors.ts';
import { oneLine, plural } from '../../system/text.ts';
import { BRANCH_PREFIX, MARK_FILE } from './create.ts';
import { type Git, gitIn } from './git.ts';
import type { Checkout } from '../../config/worktree-records.ts';

/** Ignored files may be work, such as a report or an `.env`. These are only ever made by tools. */
const CACHE = /^!! (.*\/)?((node_modules|__pycache__|\.venv|\.(pytest|mypy|ruff)_cache)\/|\.DS_Store$)/s;
const MAX_NAMED = 3;

export interface Removal {
  /** Whether the folder is gone. */
  removed: boolean;
  /** A sentence on what was kept and why. */
  kept?: string;
}

/** Removes what holds no work, and has no way to force the rest. Stop the member first. Never rejects. */
export async function removeWorktree(
  worktree: Checkout & { project?: string },
  env: NodeJS.ProcessEnv,
): Promise<Removal> {
  const { repository, root, branch } = worktree;
  const git = gitIn(existsSync(repository) ? repository : (worktree.project ?? repository), env);
  try {
    if (await exists(root)) {
      await requireNoWork(worktree, gitIn(root, env));
      await git('worktree', 'remove', root);
    } else {
      // Only git's record of it is left, if that.
      await git('worktree', 'remove', root).catch(() => {});
    }
  } catch (error) {
    return { removed: false, kept: `Kept ${root} and branch ${branch}: ${messageOf(error)}` };
  }
  try {
    await removeBranch(branch, git);
    return { removed: true };
  } catch (error) {
    return { removed: true, kept: `Kept branch ${branch}: ${messageOf(error)}` };
  }
}

async function exists(path: string): Promise<boolean> {
  return lstat(path).then(
    () => true,
    (error: unknown) => codeOf(error) !== 'ENOENT',
  );
}

async function requireNoWork(worktree: Checkout, git: Git): Promise<void> {
  const { root, mark } = worktree;
  const found = await git('rev-parse', '--absolute-git-dir')
    .then((records) => readFile(join(records, MARK_FILE), 'utf8'))
    .catch(() => undefined);
  if (found !== mark || (await lstat(root)).isSymbolicLink()) {
    throw new UserError('the folder is not the worktree that baton created.');
  }
  const files = await uncommitted(worktree, git);
  if (files.length > 0) {
    const named = files.slice(0, MAX_NAMED).map((file) => oneLine(file));
    const more = files.length > MAX_NAMED ? ` and ${files.length - MAX_NAMED} more` : '';
    throw new UserError(`it holds uncommitted work (${named.join(', ')}${more}).`);
  }
  await git('symbolic-ref', '--quiet', 'HEAD').catch(() => {
    throw new UserError('its HEAD is detached, so it may hold commits that no branch has.');
  });
}

async function uncommitted(worktree: Checkout, git: Git): Promise<string[]> {
  const { root } = worktree;
  // Each flag overrides a setting that would hide something.
  const flags = [
    '--untracked-files=normal',
    '--ignored=matching',
    '--ignore-submodules=none',
    '--no-renames',
  ];
  const changed = (await git('status', '--porcelain', '-z', ...flags)).split('\0');
  // Status does not look at a file that is marked assume-unchanged or skip-worktree.
  const unwatched = (await git('ls-files', '-v', '-z'))
    .split('\0')
    .filter((entry) => /^[a-zS] /.test(entry) && existsSync(join(root, entry.slice(2))));
  const files: string[] = [];
  for (const entry of changed.filter((each) => each && !CACHE.test(each))) {
    const path = entry.slice(3);
    if (!entry.startsWith('!!') || !(await isCopy(path, worktree, git))) files.push(path);
  }
  return [...files, ...unwatched.map((entry) => entry.slice(2))];
}

/** Whether the repository has the same ignored file or folder, as it has after `.worktreeinclude` copied it. */
async function isCopy(path: string, { root, repository }: Checkout, git: Git): Promise<boolean> {
  const files = await git('--literal-pathspecs', 'ls-files', '-z', '--others', '--', path);
  for (const file of files.split('\0').filter(Boolean)) {
    const [own, original] = await Promise.all(
      [root, repository].map((folder) => readFile(join(folder, file)).catch(() => undefined)),
    );
    if (!own || !original?.equals(own)) return false;
  }
  return true;
}

async function removeBranch(branch: string, git: Git): Promise<void> {
  if (!(await git('branch', '--list', branch))) return;
  // Another member's branch does not count as a home for a commit, since it may be removed next.
  const elsewhere = ['HEAD', `--exclude=${BRANCH_PREFIX}*`, '--branches'];
  const count = Number(await git('rev-list', '--count', `refs/heads/${branch}`, '--not', ...elsewhere, '--'));
  if (count !== 0) throw new UserError(`it has ${plural(count, 'unmerged commit')}.`);
  await git('branch', '--delete', '--force', branch);
}
