import { statSync } from 'node:fs';
import { stat } from 'node:fs/promises';
import { codeOf } from './errors.ts';

/** Whether no folder is at the path any more. One that merely cannot be reached is not gone. */
export function isFolderGone(path: string): boolean {
  try {
    return !statSync(path).isDirectory();
  } catch (error) {
    return codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR';
  }
}

/** What a folder keeps when it is renamed. Inode numbers are used again, so it takes a time of birth too. */
export function folderIdentity(path: string): string | undefined {
  try {
    const { ino, birthtimeNs } = statSync(path, { bigint: true });
    return birthtimeNs > 0 ? `${ino}:${birthtimeNs}` : undefined;
  } catch {
    return undefined;
  }
}

export async function isFolder(path: string): Promise<boolean> {
  const stats = await stat(path).catch(() => undefined);
  return stats?.isDirectory() ?? false;
}
