import { existsSync, readFileSync, realpathSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { findRepositoryRoot } from '../../system/repository.ts';

export const MAX_PATH_LENGTH = 4096;

const WORKTREE_LINK = /^gitdir: (.+)\/\.git\/worktrees\/[^/]+$/;
/** Known by its place, since Claude Code soon removes it. */
const CLAUDE_WORKTREE = /\/\.claude\/worktrees\/[^/]+/;

/** One name for a file however it was reached: links are followed, and a worktree's copy stands for the project's. */
export function projectPath(absolute: string): string {
  const real = followLinks(absolute);
  const root = findRepositoryRoot(real);
  const project = root && projectOfWorktree(root);
  return (project ? join(project, relative(root, real)) : real).replace(CLAUDE_WORKTREE, '').normalize();
}

/** As far as the path still exists. */
export function followLinks(path: string): string {
  let existing = path;
  let rest = '';
  for (; !existsSync(existing); existing = dirname(existing)) rest = join(basename(existing), rest);
  return join(realpathSync.native(existing), rest);
}

function projectOfWorktree(root: string): string | undefined {
  const entry = join(root, '.git');
  if (existsSync(join(entry, 'HEAD'))) return undefined;
  try {
    const project = WORKTREE_LINK.exec(readFileSync(entry, 'utf8').trim())?.[1];
    return project && followLinks(resolve(root, project));
  } catch {
    // A folder that cannot be read must not keep its session out of the index.
    return undefined;
  }
}
