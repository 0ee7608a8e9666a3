import { existsSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { type DataPaths, originOf } from '../../config/worktree-records.ts';

const CLAUDE_WORKTREE = /\/\.claude\/worktrees\/[^/]+/;

/** One name for a file however it was reached: links are followed, and a worktree's copy stands for the project's. */
export function projectPath(absolute: string, paths: DataPaths): string {
  return originOf(paths, followLinks(absolute)).replace(CLAUDE_WORKTREE, '').normalize();
}

/** As far as the path still exists. */
export function followLinks(path: string): string {
  let existing = path;
  let rest = '';
  for (; !existsSync(existing); existing = dirname(existing)) rest = join(basename(existing), rest);
  return join(realpathSync.native(existing), rest);
}
