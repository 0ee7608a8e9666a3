import { once } from 'node:events';
import { lstat, readdir, rmdir, unlink } from 'node:fs/promises';
import { connect } from 'node:net';
import { join } from 'node:path';

export const FOLDER_PREFIX = 'baton-mcp-';
export const SOCKET_NAME = 'mcp.sock';
/** A newer socket may be about to listen. */
const MIN_AGE_MS = 60_000;

/** Removes what a baton that was killed left behind. It is only tidying, so it never fails. */
export async function removeDeadSockets(parent: string): Promise<void> {
  const names = await readdir(parent).catch(() => []);
  const folders = names.filter((name) => name.startsWith(FOLDER_PREFIX)).map((name) => join(parent, name));
  await Promise.allSettled(folders.map(removeIfDead));
}

async function removeIfDead(folder: string): Promise<void> {
  const stats = await lstat(folder);
  const isOwn = stats.isDirectory() && stats.uid === process.getuid?.();
  if (!isOwn || Date.now() - stats.mtimeMs < MIN_AGE_MS) return;
  const path = join(folder, SOCKET_NAME);
  if (!(await lstat(path)).isSocket() || !(await refuses(path))) return;
  await unlink(path);
  await rmdir(folder);
}

async function refuses(path: string): Promise<boolean> {
  const socket = connect(path);
  try {
    await once(socket, 'connect');
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'ECONNREFUSED';
  } finally {
    socket.destroy();
  }
}
