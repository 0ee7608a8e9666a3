import { existsSync } from 'node:fs';
import { isAbsolute, join, resolve } from 'node:path';
import type { Target } from '../facts.ts';
import { probingEnv } from './git-guard.ts';
import type { GitRead } from './git-syntax.ts';
import { probe } from './probe.ts';
import { targetsOf } from './targets.ts';

/** `HEAD:a`, `main@{12:00}:a`, `:a` and `:0:a`. */
const IN_REVISION = /^(?::[0-3]:|:(?![/(!^])|(?:[^:{]|\{[^}]*\})+:)(.*)$/s;
/** `:/a`, `:!a` and `:(top,icase)a`. */
const WITH_MAGIC = /^:(\([^)]*\)|[/!^]+:?)(.*)$/s;

/** The files that a reading git command shows, when run in `folder`. Git counts many paths from the repository's top. */
export async function gitTargets(
  { files: operands, pathspecs, showsChanges }: GitRead,
  folder: string,
  env: NodeJS.ProcessEnv,
): Promise<Target[]> {
  const git = (...args: string[]): Promise<string[] | undefined> =>
    probe(['git', ...args], folder, probingEnv(env));
  const needsTop = showsChanges || operands.some((each) => each.includes(':'));
  const [printed] = (needsTop && (await git('rev-parse', '--show-toplevel'))) || [];
  const top = printed?.replace(/\n$/, '') || folder;

  const paths = operands.flatMap((operand) => pathsIn(operand, top));
  const confined =
    (pathspecs?.some((each) => !isExclusion(each)) ??
      operands.some((each) => existsSync(resolve(folder, each)))) ||
    (operands.length > 0 && operands.every((each) => IN_REVISION.test(each)));
  const targets = await targetsOf(['.', ...paths, ...(showsChanges && !confined ? [top] : [])], folder);

  const patterns = operands.filter((each) => WITH_MAGIC.test(each) || /[*?[\\]/.test(each));
  if (patterns.every((each) => isExclusion(each) || each === ':/')) return targets;
  // Only git knows what its patterns match, and a file that is gone is still in the history.
  const history = [
    '--all',
    '--format=',
    '--name-only',
    '--no-renames',
    '--no-relative',
    '--no-show-signature',
  ];
  const matches = await Promise.all([
    git('ls-files', '--full-name', '-z', '--', ...patterns),
    git('-c', 'log.follow=false', 'log', ...history, '--diff-filter=A', '-z', '--', ...patterns),
  ]);
  const files = new Set(matches.flatMap((names) => names ?? []).filter(Boolean));
  return [...targets, ...[...files].map((file) => ({ named: join(top, file), real: join(top, file) }))];
}

function pathsIn(operand: string, top: string): string[] {
  if (isExclusion(operand)) return [];
  const [, magic, pattern = ''] = WITH_MAGIC.exec(operand) ?? [];
  if (magic !== undefined) return [/\/|\btop\b/.test(magic) ? join(top, pattern) : pattern];
  const path = IN_REVISION.exec(operand)?.[1];
  if (path === undefined) return [operand];
  return [operand, /^\.\.?(\/|$)/.test(path) || isAbsolute(path) ? path : join(top, path)];
}

function isExclusion(operand: string): boolean {
  return /[!^]|\bexclude\b/.test(WITH_MAGIC.exec(operand)?.[1] ?? '');
}
