import { randomBytes, randomUUID } from 'node:crypto';
import { existsSync } from 'node:fs';
import { mkdir, readdir, realpath, rmdir, writeFile } from 'node:fs/promises';
import { basename, join, resolve } from 'node:path';
import { WORKTREES } from '../../config/paths.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import { findRepositoryRoot } from '../../system/repository.ts';
import { numbered, oneLine } from '../../system/text.ts';
import { commitOf, gitIn } from './git.ts';
import { copyIncluded } from './include.ts';
import {
  allWorktrees,
  type DataPaths,
  originOf,
  saveWorktree,
  type Worktree,
} from '../../config/worktree-records.ts';

export const BRANCH_PREFIX = 'baton/';
/** A file among git's own records of the worktree. It holds `mark`. */
export const MARK_FILE = 'baton-mark';
const NAME = /^[\p{L}\d_][\p{L}\d_./-]{0,63}$/u;

export interface WorktreeOptions {
  /** The folder that it is made from. */
  workspace: string;
  paths: DataPaths;
  env: NodeJS.ProcessEnv;
}

/** The project's worktree of that name, which is made if there is none. Without a name, always a new one. */
export async function openWorktree(name: string | true, options: WorktreeOptions): Promise<Worktree> {
  if (name === true) return createWorktree(`wt-${randomBytes(2).toString('hex')}`, options, true);
  if (!NAME.test(name))
    throw new UserError(
      `"${oneLine(name)}" is not a name. Use up to 64 letters, digits, dots and hyphens, as in fix-login`,
    );
  const known = (await worktreesOf(options)).find((each) => each.name === name);
  return known ? restoreWorktree(known, options) : createWorktree(name, options);
}

/** Every worktree that was made from the workspace's project, those whose folder is gone included. */
export async function worktreesOf({ workspace, paths }: WorktreeOptions): Promise<Worktree[]> {
  const root = findRepositoryRoot(originOf(paths, workspace));
  const project = root && (await realpath(root));
  return (await allWorktrees(paths)).filter((each) => each.project === project);
}

/**
 * A new worktree on a new branch, at the workspace's last commit. It is outside the project, whose tools would crawl it.
 * Make one at a time: git trips over the half-written records of another.
 */
export async function createWorktree(
  wanted: string,
  options: WorktreeOptions,
  temporary = false,
): Promise<Worktree> {
  const { workspace, paths, env } = options;
  if (!findRepositoryRoot(workspace)) throw new UserError(`${workspace} is not in a git repository`);
  const git = gitIn(workspace, env);
  const repository = await git('rev-parse', '--show-toplevel');
  const start = await commitOf(git, 'HEAD');
  if (!start) throw new UserError('the repository has no commit yet');
  const siblings = await worktreesOf(options);
  const branches = await git('for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads');
  const name = numbered(wanted, new Set(siblings.map((each) => each.name)));
  const taken = new Set([...branches.split('\n'), ...siblings.map((each) => each.branch)]);
  const project = originOf(paths, repository);
  const root = await newFolder(paths, `${basename(project)}-${wanted.replaceAll('/', '-')}`);
  const worktree = {
    name,
    project,
    repository,
    root,
    workspace: resolve(root, await git('rev-parse', '--show-prefix')),
    branch: numbered(BRANCH_PREFIX + name, taken),
    base: (await git('branch', '--show-current')) || undefined,
    start,
    mark: randomUUID(),
    temporary,
    prepared: false,
  };
  await git('worktree', 'add', '--quiet', '-b', worktree.branch, root, start).catch(
    async (error: unknown) => {
      // Git may have made the branch already. Neither step can remove anything that holds work.
      await Promise.allSettled([rmdir(root), git('branch', '--delete', worktree.branch)]);
      throw error;
    },
  );
  return finishWorktree(worktree, options);
}

/** Makes its folder again if that is gone: on its branch, or else afresh from the branch that it came from. */
export async function restoreWorktree(
  worktree: Worktree,
  options: Omit<WorktreeOptions, 'workspace'>,
): Promise<Worktree> {
  const { project, root, branch, base } = worktree;
  if (existsSync(root)) return worktree;
  const git = gitIn(project, options.env);
  // Git still lists a folder that was deleted by hand.
  await git('worktree', 'remove', root).catch(() => {});
  const start = (base && (await commitOf(git, `refs/heads/${base}`))) || worktree.start;
  const hasBranch = await commitOf(git, `refs/heads/${branch}`);
  await git('worktree', 'add', '--quiet', ...(hasBranch ? [root, branch] : ['-b', branch, root, start]));
  return finishWorktree({ ...worktree, ...(!hasBranch && { start }), prepared: false }, options);
}

async function finishWorktree(
  worktree: Worktree,
  { paths, env }: Omit<WorktreeOptions, 'workspace'>,
): Promise<Worktree> {
  const records = await gitIn(worktree.root, env)('rev-parse', '--absolute-git-dir');
  await writeFile(join(records, MARK_FILE), worktree.mark);
  await mkdir(worktree.workspace, { recursive: true });
  await saveWorktree(paths, worktree);
  await copyIncluded(worktree.project, worktree.root, env);
  return worktree;
}

/** Always makes the folder, so that one which was there before is never taken for baton's. */
async function newFolder(paths: DataPaths, wanted: string): Promise<string> {
  const parent = join(paths.dataDir, WORKTREES);
  await mkdir(parent, { recursive: true, mode: 0o700 });
  const recorded = (await allWorktrees(paths)).map(({ root }) => basename(root));
  const taken = new Set([...recorded, ...(await readdir(parent))]);
  const folder = join(await realpath(parent), numbered(wanted, taken));
  await mkdir(folder);
  return folder;
}

/** Why someone did not get a worktree, and what to do. `option` is how they asked for it. */
export function noWorktree(who: string, option: string, error: unknown): string {
  const cause = messageOf(error).replace(/\.?$/, '.');
  return `Cannot give ${who} a worktree: ${cause} Put that right, or leave out ${option}.`;
}
