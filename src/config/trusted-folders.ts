import { createHash } from 'node:crypto';
import { realpath } from 'node:fs/promises';
import { join } from 'node:path';
import type { Paths } from './paths.ts';
import { writePrivateFile } from '../system/private-file.ts';
import { readText } from '../system/read-text.ts';
import { findRepositoryRoot } from '../system/repository.ts';

/** What trust is given to: the workspace's repository, or outside one the workspace itself. */
export async function projectOf(workspace: string): Promise<string> {
  const root = findRepositoryRoot(workspace) ?? workspace;
  return realpath(root).catch(() => root);
}

/** The user's answer for a project; nothing if they have given none. */
export async function readTrust(paths: Paths, project: string): Promise<boolean | undefined> {
  return (await readText(fileFor(paths, project), 64))?.text.startsWith('trusted ');
}

export function saveTrust(paths: Paths, project: string, trusted: boolean): Promise<void> {
  return writePrivateFile(fileFor(paths, project), `${trusted ? 'trusted' : 'declined'} ${project}\n`);
}

/** A file to each project, so that two batons never overwrite each other's answers. */
function fileFor(paths: Paths, project: string): string {
  return join(paths.dataDir, 'trust', createHash('sha256').update(project).digest('hex'));
}
