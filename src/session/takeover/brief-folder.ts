import { mkdir, mkdtemp, readdir, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Paths } from '../../config/paths.ts';
import type { Launch } from '../../protocol/history.ts';

/** An agent reads its brief as it starts, so by then only a kill can have left one. */
const STALE_MS = 24 * 60 * 60 * 1000;

export interface PreparedLaunch extends Launch {
  /** Holds a hand-off's brief. Whoever runs the launch removes it once the agent has exited. */
  briefFolder?: string;
}

/** A new folder that only its owner can open. */
export async function createBriefFolder({ dataDir }: Paths): Promise<string> {
  const root = join(dataDir, 'briefs');
  await mkdir(root, { recursive: true, mode: 0o700 });
  for (const name of await readdir(root)) {
    const stats = await stat(join(root, name)).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > STALE_MS) await removeBriefFolder(join(root, name));
  }
  return mkdtemp(`${root}/`);
}

export async function removeBriefFolder(folder: string | undefined): Promise<void> {
  if (folder) await rm(folder, { recursive: true, force: true });
}
