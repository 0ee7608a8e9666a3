import { basename } from 'node:path';
import picomatch from 'picomatch';

/**
 * Tests relative paths against a glob, which applies to the file name alone unless it has a slash.
 * ripgrep's own `--glob` cannot do this job, since it overrides ignore files.
 */
export function globMatcher(glob: string): (path: string) => boolean {
  const matches = picomatch(glob, { dot: true });
  return glob.includes('/') ? (path) => matches(path) : (path) => matches(basename(path));
}

/** Splits `../lib/*.ts` into the folder to search, `../lib/`, and a glob anchored there, `./*.ts`. */
export function splitGlob(glob: string): { folder: string; rest: string } {
  const folder = /^[^*?[{(!\\]*\//.exec(glob)?.[0] ?? '';
  return { folder, rest: folder ? `./${glob.slice(folder.length) || '**'}` : glob };
}

/** Flags that spare ripgrep the files which a glob ending in a plain extension cannot match. */
export function narrowingFlags(glob: string): string[] {
  const extension = /^[\w*/.-]*(\.(?:\w+|\{\w+(?:,\w+)+\}))$/.exec(glob)?.[1];
  return extension ? [`--type-add=wanted:*${extension}`, '--type=wanted'] : [];
}
