import { randomUUID } from 'node:crypto';
import { mkdir, readdir, realpath, rmdir, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { z } from 'zod';
import { type Paths, WORKTREES } from '../../config/paths.ts';
import { findRepositoryRoot } from '../../system/repository.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import { type Git, gitIn } from './git.ts';
import { numbered } from '../../system/text.ts';

export const BRANCH_PREFIX = 'baton/';
/** A file among git's own records of the worktree. It holds `mark`. */
export const MARK_FILE = 'baton-mark';

/** Stored with its member. */
export const worktreeSchema = z.object({
  /** The checkout that it was made from. */
  repository: z.string(),
  root: z.string(),
  /** Where the member works: the lead's folder, within the worktree. */
  workspace: z.string(),
  branch: z.string(),
  /** Tells it from anything that was later put at the same path. */
  mark: z.string(),
});
export type Worktree = z.infer<typeof worktreeSchema>;

export interface WorktreeRequest {
  /** The lead's. */
  workspace: string;
  team: string;
  member: string;
  paths: Pick<Paths, 'dataDir'>;
  env: NodeJS.ProcessEnv;
}

/**
 * A new worktree on a new branch, at the lead's last commit. It is outside the project, whose tools would crawl it.
 * Make one at a time: git trips over the half-written records of another.
 */
export function createWorktree(request: WorktreeRequest): Promise<Worktree> {
  return add(request).catch((error: unknown) => {
    throw new UserError(
      `Cannot give ${request.member} a worktree: ${messageOf(error).replace(/\.?$/, '.')} ` +
        'Put that right, or leave out worktree.',
    );
  });
}

async function add({ workspace, team, member, paths, env }: WorktreeRequest): Promise<Worktree> {
  if (!(await findRepositoryRoot(workspace))) throw new UserError(`${workspace} is not in a git repository`);
  const git = gitIn(workspace, env);
  const repository = await git('rev-parse', '--show-toplevel');
  const commit = await git('rev-parse', '--verify', '--quiet', 'HEAD^{commit}').catch(() => {
    throw new UserError('the repository has no commit yet');
  });
  const branch = await freeBranch(git, `${BRANCH_PREFIX}${team}/${member}`);
  const root = await newFolder(join(paths.dataDir, WORKTREES), `${basename(repository)}-${team}-${member}`);
  await git('worktree', 'add', '--quiet', '-b', branch, root, commit).catch(async (error: unknown) => {
    // Git may have made the branch already. Neither step can remove anything that holds work.
    await Promise.allSettled([rmdir(root), git('branch', '--delete', branch)]);
    throw error;
  });

  const mark = randomUUID();
  await writeFile(join(await gitIn(root, env)('rev-parse', '--absolute-git-dir'), MARK_FILE), mark);
  const inside = resolve(root, await git('rev-parse', '--show-prefix'));
  await mkdir(inside, { recursive: true });
  return { repository, root, workspace: inside, branch, mark };
}

async function freeBranch(git: Git, wanted: string): Promise<string> {
  const names = await git('for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads');
  return numbered(wanted, new Set(names.split('\n')));
}

/** Always makes the folder, so that one which was there before is never taken for baton's. */
async function newFolder(parent: string, wanted: string): Promise<string> {
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const folder = join(await realpath(parent), numbered(wanted, new Set(await readdir(parent))));
  await mkdir(folder);
  return folder;
}

/** For the member's instructions. */
export function describeWorktree({ root, branch }: Worktree): string {
  return (
    `You work in your own git worktree, ${root}, on branch ${branch}. It starts at the lead's last commit, ` +
    'without uncommitted or ignored files. Commit your work there before you report; the lead merges it.'
  );
}
