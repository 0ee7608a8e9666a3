import { readFileSync } from 'node:fs';
import { readdir, rm } from 'node:fs/promises';
import { basename, join, relative, sep } from 'node:path';
import { z } from 'zod';
import { type Paths, WORKTREES } from './paths.ts';
import { writePrivateFile } from '../system/private-file.ts';
import { isWithin } from '../system/within.ts';

/** Not among the checkouts, where agents may write: a record decides whose trust and rules apply. */
const RECORDS = 'worktree-records';

export type DataPaths = Pick<Paths, 'dataDir'>;

/** What a team stores with its member. */
export const checkoutSchema = z.object({
  /** The checkout that it was made from. */
  repository: z.string(),
  root: z.string(),
  /** Where the agent works: the folder that it was made from, within the worktree. */
  workspace: z.string(),
  branch: z.string(),
  /** Tells it from anything that was later put at the same path. */
  mark: z.string(),
});
export type Checkout = z.infer<typeof checkoutSchema>;

/** It outlives its folder, which is made again when a session comes back to it. */
const worktreeSchema = checkoutSchema.extend({
  name: z.string(),
  /** The user's own checkout. It differs from `repository` for a worktree made from another. */
  project: z.string(),
  /** The branch that it came from. Absent if HEAD was detached. */
  base: z.string().optional(),
  /** The commit that it came from. */
  start: z.string(),
  /** Nobody named it, so it is removed when it is left with no work. */
  temporary: z.boolean(),
  /** Whether `worktree.setup` has had its turn. */
  prepared: z.boolean(),
});
export type Worktree = z.infer<typeof worktreeSchema>;

export function saveWorktree(paths: DataPaths, worktree: Worktree): Promise<void> {
  return writePrivateFile(fileFor(paths, basename(worktree.root)), JSON.stringify(worktree));
}

export function forgetWorktree(paths: DataPaths, { root }: Checkout): Promise<void> {
  return rm(fileFor(paths, basename(root)), { force: true });
}

/** The worktree that a folder is in, if baton made it. */
export function worktreeAt(paths: DataPaths, folder: string): Worktree | undefined {
  // Its root is a real path, which `dataDir` may not be, so each folder on the way is tried by name.
  return folder
    .split(sep)
    .filter((_, at, names) => names[at - 1] === WORKTREES)
    .map((name) => read(paths, name))
    .find((worktree) => worktree && isWithin(worktree.root, folder));
}

/** The folder of the user's own checkout that this one stands for. Outside a worktree, that is itself. */
export function originOf(paths: DataPaths, folder: string): string {
  const worktree = worktreeAt(paths, folder);
  return worktree ? join(worktree.project, relative(worktree.root, folder)) : folder;
}

/** Those of every project. */
export async function allWorktrees(paths: DataPaths): Promise<Worktree[]> {
  const files = await readdir(join(paths.dataDir, RECORDS)).catch(() => []);
  return files.flatMap((file) => read(paths, basename(file, '.json')) ?? []);
}

function read(paths: DataPaths, folderName: string): Worktree | undefined {
  try {
    return worktreeSchema.parse(JSON.parse(readFileSync(fileFor(paths, folderName), 'utf8')));
  } catch {
    return undefined;
  }
}

function fileFor({ dataDir }: DataPaths, folderName: string): string {
  return join(dataDir, RECORDS, `${folderName}.json`);
}
