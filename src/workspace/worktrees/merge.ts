import { messageOf, UserError } from '../../system/errors.ts';
import type { WorktreeChanges } from './changes.ts';
import { commitOf, gitIn } from './git.ts';
import type { Worktree } from '../../config/worktree-records.ts';

export interface Landing {
  worktree: Worktree;
  base: string;
  changes: WorktreeChanges;
  /** Uncommitted work to commit first. */
  draft?: { tree: string; message: string };
}

/**
 * Merges a worktree into its base, and returns the files that conflict. The merge is worked out among git's objects,
 * so no branch, index or file changes unless all of it succeeds.
 */
export async function merge(
  { worktree, base, changes: { tip, branch }, draft }: Landing,
  env: NodeJS.ProcessEnv,
): Promise<string[]> {
  const git = gitIn(worktree.project, env);
  const ref = `refs/heads/${base}`;
  const target = await git('rev-parse', '--verify', ref);
  const source = draft ? await git('commit-tree', '-p', tip, '-m', draft.message, draft.tree) : tip;
  let result = source;
  if ((await git('merge-base', target, source)) !== target) {
    const flags = ['--write-tree', '--name-only', '--no-messages', '-z'];
    const merged = await gitIn(worktree.project, env, { mayExitWith: 1 })(
      'merge-tree',
      ...flags,
      target,
      source,
    );
    const [tree = '', ...conflicts] = merged.split('\0').filter(Boolean);
    if (conflicts.length > 0) return conflicts;
    result = await git('commit-tree', '-p', target, '-p', source, '-m', `Merge branch '${branch}'`, tree);
  }

  const checkout = await git('for-each-ref', '--format=%(worktreepath)', ref);
  // Both only fast-forward. The first refuses to overwrite a changed file, and the second a branch being rebased.
  const moved = checkout
    ? gitIn(checkout, env)('merge', '--ff-only', '--no-autostash', '--no-overwrite-ignore', '--quiet', result)
    : git('fetch', '--quiet', '--no-write-fetch-head', '--no-recurse-submodules', '.', `${result}:${ref}`);
  await moved.catch((error: unknown) => {
    const cause = messageOf(error).replace(/\s*Aborting$/, '');
    throw new UserError(`${base} cannot move${checkout && ` in ${checkout}`}. ${cause}`);
  });

  const inside = gitIn(worktree.root, env);
  if (draft && (await commitOf(inside, 'HEAD')) === tip) await inside('reset', '--quiet', source, '--');
  return [];
}
