import { z } from 'zod';
import type { SessionRecord } from '../store/session-record.ts';
import { type Store, WORKTREE_SLOT } from '../store/store.ts';
import { UsageError } from '../system/errors.ts';
import { holdsWork, statusOf } from '../workspace/worktrees/changes.ts';
import {
  noWorktree,
  openWorktree,
  restoreWorktree,
  type WorktreeOptions,
} from '../workspace/worktrees/create.ts';
import { originOf, worktreeAt } from '../config/worktree-records.ts';
import { removeWorktree } from '../workspace/worktrees/remove.ts';

const slotSchema = z.object({ name: z.string(), folder: z.string() });

/** The folder for a session that was started with `--worktree`. */
export async function worktreeFolder(name: string | true, options: WorktreeOptions): Promise<string> {
  try {
    return (await openWorktree(name, options)).workspace;
  } catch (error) {
    throw new UsageError(noWorktree('this session', '--worktree', error));
  }
}

/** An earlier session with `--worktree`. One that is elsewhere moves only as a copy. */
export async function resumedInWorktree(
  record: SessionRecord,
  name: string | true,
  options: WorktreeOptions,
): Promise<SessionRecord> {
  const { workspace } = record.header;
  const present = worktreeAt(options.paths, workspace);
  if (present && (name === true || name === present.name)) return record;
  try {
    if (record.forked) return record.movedTo(await worktreeFolder(name, options));
    throw new UsageError(
      `That session works in ${workspace}. Add --fork for a copy in the worktree, or leave out --worktree.`,
    );
  } finally {
    record.close();
  }
}

/** If the session is in a worktree, sees that its folder is there and that `--continue` in the project finds it. */
export async function enterWorktree(record: SessionRecord, options: WorktreeOptions): Promise<void> {
  const { paths, workspace } = options;
  const worktree = worktreeAt(paths, workspace);
  if (!worktree) return;
  // If it cannot be made again, the session is one whose folder is gone.
  await restoreWorktree(worktree, options).catch(() => {});
  const slot = record.slot(WORKTREE_SLOT, slotSchema);
  if (!slot.get()) slot.set({ name: worktree.name, folder: originOf(paths, workspace) });
}

/** Removes a worktree that has no name, no work and no open session. */
export async function leaveWorktree(store: Store, { paths, workspace, env }: WorktreeOptions): Promise<void> {
  const worktree = worktreeAt(paths, workspace);
  if (!worktree?.temporary) return;
  const status = await statusOf(worktree, env);
  if (status && !holdsWork(status) && store.openWithin(worktree.root).length === 0)
    await removeWorktree(worktree, env);
}
