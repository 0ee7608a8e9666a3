import { relative } from 'node:path';

/** Whether a path is the folder or lies inside it, as written: links are not followed. */
export function isWithin(folder: string, path: string): boolean {
  return relative(folder, path).split('/')[0] !== '..';
}
