import { join } from 'node:path';
import type { DriverTerms } from '../../../protocol/driver.ts';
import { type Fields, fieldsOf } from '../../../system/fields.ts';
import { commonFolder, gitIn } from '../../../workspace/worktrees/git.ts';
import type { AppServer } from './app-server.ts';

/**
 * The setting that lets Codex commit in a worktree, whose git folders lie outside its sandbox. The repository's config,
 * its hooks and the user's own branches stay read-only.
 */
export async function gitRoots(
  server: AppServer,
  { workspace, worktree, env }: DriverTerms,
): Promise<Fields> {
  if (!worktree) return {};
  const [common, own, { config }] = await Promise.all([
    commonFolder(gitIn(worktree.project, env)),
    gitIn(workspace, env)('rev-parse', '--absolute-git-dir'),
    server.call('config/read', { cwd: workspace }).catch((): Fields => ({})),
  ]);
  // The worktree's `.git` file could name any folder.
  if (join(own, '..') !== join(common, 'worktrees')) return {};
  const shared = ['objects', 'refs/heads/baton', 'logs/refs/heads/baton'].map((path) => join(common, path));
  // The setting replaces the user's own list.
  const users = fieldsOf(fieldsOf(config).sandbox_workspace_write).writable_roots;
  return {
    'sandbox_workspace_write.writable_roots': [...(Array.isArray(users) ? users : []), own, ...shared],
  };
}
