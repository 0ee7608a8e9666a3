import { readlink, realpath } from 'node:fs/promises';
import { basename, dirname, isAbsolute, join } from 'node:path';

/** Past this the system refuses the path too. */
const MAX_LINKS = 64;
/** macOS shows these folders under a second name, which is no link. */
const DATA_VOLUME = /^\/System\/Volumes\/Data(?=\/(Users|Volumes|opt|private)(\/|$))/;

/** Where an absolute path leads, whether or not anything is there yet. `..` is taken after the link before it. */
export async function realPath(path: string): Promise<string> {
  const ahead = path.split('/');
  let reached = '/';
  let links = 0;
  for (let name; (name = ahead.shift()) !== undefined;) {
    const next = name === '..' ? dirname(reached) : join(reached, name);
    const target = links < MAX_LINKS ? await readlink(next).catch(() => undefined) : undefined;
    if (target === undefined) {
      reached = next;
      continue;
    }
    links++;
    ahead.unshift(...target.split('/'));
    if (isAbsolute(target)) reached = '/';
  }
  return process.platform === 'darwin' ? (await asStored(reached)).replace(DATA_VOLUME, '') : reached;
}

/** macOS finds a name in any letter case, so rules must be given the one that is on the disk. */
async function asStored(path: string): Promise<string> {
  if (path === '/') return path;
  return realpath(path).catch(async () => join(await asStored(dirname(path)), basename(path)));
}
