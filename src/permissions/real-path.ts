import { readlink } from 'node:fs/promises';
import { dirname, isAbsolute, join } from 'node:path';

/** Past this the system refuses the path too. */
const MAX_LINKS = 64;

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
  return reached;
}
