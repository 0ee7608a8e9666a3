import { basename } from 'node:path';
import picomatch from 'picomatch';
import type { ShellStep, Target } from '../facts.ts';
import { WILDCARD } from './patterns.ts';
import { contentsOf, targetsOf } from './targets.ts';

// What a command reaches inside the folders that it is given, without naming it.

const RECURSIVE = /^(-[a-z]*r|--recursive)/i;

/** The files in the folders that it copies, moves or archives. */
export function filesCopied({ aliases, operands }: ShellStep): Promise<Target[]> {
  const runs = (programs: RegExp): boolean => aliases.some(([program = '']) => programs.test(program));
  if (runs(/^(cp|mv|rsync|scp)$/)) return contentsOf(operands.slice(0, -1));
  return contentsOf(runs(/^(tar|zip)$/) ? operands : []);
}

/** The files in the folders that it removes, moves or restores, or whose permissions it changes. */
export function filesChangedInFolders({ aliases, operands }: ShellStep): Promise<Target[]> {
  const sweeps = ([program = '', ...args]: string[]): boolean =>
    (/^(rm|chmod|chown|chgrp)$/.test(program) && args.some((arg) => RECURSIVE.test(arg))) ||
    (program === 'git' && /^(rm|restore|checkout|clean)$/.test(args[0] ?? ''));
  if (aliases.some(([program]) => program === 'mv')) return contentsOf(operands.slice(0, -1));
  return contentsOf(aliases.some(sweeps) ? operands : []);
}

/** The files that it selects by a pattern of its own, which unlike bash's matches at any depth. */
export async function filesPicked(argv: string[], folder: string): Promise<Target[]> {
  const [program, ...args] = argv;
  const patterns = program === 'git' ? args.filter((arg) => WILDCARD.test(arg)) : filtersIn(argv);
  if (program !== 'find') return patterns.length > 0 ? matching(patterns, ['.'], folder) : [];
  const end = args.findIndex((arg) => /^(-[^HLP]|[!(])/.test(arg));
  const roots = end === -1 ? args : args.slice(0, end);
  const narrowed = patterns.length > 0 && !args.some((arg) => /^(!|-not|-prune)$/.test(arg));
  return matching(narrowed ? patterns : ['*'], roots.length > 0 ? roots : ['.'], folder);
}

/** The names that a search is told to look in, as by `--include=.env`, `-g .env` or `-name .env`. */
export function filtersIn(argv: string[]): string[] {
  if (!/^(find|rg|[ef]?grep)$/.test(argv[0] ?? '')) return [];
  const filter = argv[0] === 'find' ? /^-i?name$/ : /^(--include|--i?glob|-\w*?g)=?/;
  return argv
    .flatMap((arg, index) => (filter.test(arg) ? arg.replace(filter, '') || (argv[index + 1] ?? []) : []))
    .filter((glob) => glob !== '' && !glob.startsWith('!'));
}

async function matching(patterns: string[], roots: string[], folder: string): Promise<Target[]> {
  // No file has a longer name.
  const names = patterns.map((pattern) => basename(pattern).slice(0, 255) || '*');
  const matches = picomatch(names, { dot: true, nocase: true, noextglob: true });
  return (await contentsOf(await targetsOf(roots, folder))).filter(({ named }) => matches(basename(named)));
}
