import { dirname } from 'node:path';
import { probe } from './probe.ts';

const MAX_MATCHES = 5000;
export const WILDCARD = /[*?[]/;

/**
 * Bash itself expands patterns, so that what is judged is what the program will get. The caller makes sure that
 * `patterns` holds nothing that could run.
 */
export async function expandPatterns(
  patterns: string,
  folder: string,
  { HOME, PATH, LANG }: NodeJS.ProcessEnv,
): Promise<string[] | undefined> {
  const command = ['bash', '--norc', '-c', `printf '%s\\0' ${patterns}`];
  const matches = await probe(command, folder, { HOME, PATH, LANG });
  return matches && matches.length <= MAX_MATCHES && !matches.join('').includes('\uFFFD')
    ? matches
    : undefined;
}

/** The folders whose names a glob's match gives away: its own, and those that it left again through `..`. */
export function foldersListed(match: string): string[] {
  return [
    dirname(match),
    ...[...match.matchAll(/\/\.\.(?=\/|$)/g)].map(({ index }) => match.slice(0, index)),
  ];
}
