import { existsSync } from 'node:fs';
import { cp, mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import type { WorktreeStatus } from '../../protocol/work.ts';
import { UserError } from '../../system/errors.ts';
import { plural } from '../../system/text.ts';
import { commitOf, commonFolder, gitIn } from './git.ts';
import type { Worktree } from '../../config/worktree-records.ts';

/** What a worktree holds at one moment. */
export interface WorktreeChanges extends WorktreeStatus {
  /** Its last commit. */
  tip: string;
  /** The last commit of the branch that it came from, or its own start if that branch is gone. */
  target: string;
}

/** Nothing if both its folder and its branch are gone. */
export async function changesIn(
  worktree: Worktree,
  env: NodeJS.ProcessEnv,
): Promise<WorktreeChanges | undefined> {
  const { name, project, root, branch, base, start } = worktree;
  const hasFolder = existsSync(root);
  const git = gitIn(hasFolder ? root : project, env);
  const [tip, baseTip, own, expected] = await Promise.all([
    commitOf(git, hasFolder ? 'HEAD' : `refs/heads/${branch}`),
    base && commitOf(git, `refs/heads/${base}`),
    commonFolder(git),
    commonFolder(gitIn(project, env)),
  ]);
  // Another repository's settings could make `git status` start a program.
  if (own !== expected) throw new UserError(`${root} is no longer a worktree of ${project}.`);
  if (!tip) return undefined;
  const target = baseTip || start;
  const flags = ['--porcelain', '-z', '--untracked-files=all', '--no-renames', '--ignore-submodules=dirty'];
  const [ahead, files, current] = await Promise.all([
    git('rev-list', '--count', `${target}..${tip}`, '--'),
    hasFolder ? git('--no-optional-locks', 'status', ...flags) : '',
    hasFolder ? git('branch', '--show-current') : branch,
  ]);
  const uncommitted = files.split('\0').length - 1;
  return { name, branch: current || 'detached HEAD', ahead: Number(ahead), uncommitted, tip, target };
}

/** Nothing if git cannot tell. */
export async function statusOf(
  worktree: Worktree,
  env: NodeJS.ProcessEnv,
): Promise<WorktreeStatus | undefined> {
  const changes = await changesIn(worktree, env).catch(() => undefined);
  if (!changes) return undefined;
  const { name, branch, ahead, uncommitted } = changes;
  return { name, branch, ahead, uncommitted };
}

/** A tree of its files as they are now, committed or not. Its own index is left alone. */
export async function snapshot(
  { root }: Worktree,
  { tip, uncommitted }: WorktreeChanges,
  env: NodeJS.ProcessEnv,
): Promise<string> {
  if (uncommitted === 0) return `${tip}^{tree}`;
  const folder = await mkdtemp(join(tmpdir(), 'baton-index-'));
  try {
    const index = join(folder, 'index');
    const own = await gitIn(root, env)('rev-parse', '--path-format=absolute', '--git-path', 'index');
    // Git goes by the index's own time to tell which files it must read again.
    await cp(own, index, { preserveTimestamps: true });
    const git = gitIn(root, env, { index });
    await git('add', '--all');
    return await git('write-tree');
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}

/** A heading and unified hunks for each file that `tree` changes, since the worktree parted from its target. */
export async function diffsOf(
  { project }: Worktree,
  { tip, target }: WorktreeChanges,
  tree: string,
  env: NodeJS.ProcessEnv,
): Promise<string[]> {
  const git = gitIn(project, env);
  const compare = ['diff-tree', '-r', '--no-renames', await git('merge-base', target, tip), tree];
  const [counts, patch] = await Promise.all([git(...compare, '--numstat', '-z'), git(...compare, '--patch')]);
  // A file that became a link has two patches under one heading.
  const patches = new Map<string, string>();
  for (const part of patch.split(/(?:^|\n)diff --git /).slice(1)) {
    const [heading = ''] = part.split('\n', 1);
    patches.set(heading, [patches.get(heading), part].filter(Boolean).join('\n'));
  }
  const entries = counts.split('\0');
  return [...patches.values()].map((text, at) => {
    const [added, removed, ...path] = (entries[at] ?? '').split('\t');
    const kind = /^(new|deleted) file mode|^new (mode \d+)/m.exec(text);
    const size = added === '-' ? 'binary' : `+${added} −${removed}`;
    const hunks = text.indexOf('\n@@');
    const heading = [path.join('\t'), kind?.[1] ?? kind?.[2], size].filter(Boolean).join(' · ');
    return hunks === -1 ? heading : heading + text.slice(hunks);
  });
}

export function holdsWork(status: WorktreeStatus | undefined): status is WorktreeStatus {
  return status !== undefined && status.ahead + status.uncommitted > 0;
}

export function describeStatus({ ahead, uncommitted }: WorktreeStatus): string {
  const commits = ahead > 0 ? `${plural(ahead, 'commit')} to land` : 'no commits to land';
  return `${commits}, ${uncommitted > 0 ? plural(uncommitted, 'uncommitted file') : 'nothing uncommitted'}`;
}
