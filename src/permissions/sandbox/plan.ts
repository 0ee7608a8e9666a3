import { existsSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { foldersDownTo } from '../../system/repository.ts';
import { isWithin } from '../../system/within.ts';
import type { Terms } from '../policy.ts';
import { realPath } from '../real-path.ts';
import { probe } from '../shell/probe.ts';
import { trustedPath } from './availability.ts';
import { type SandboxLayout, outermost } from './layout.ts';
import { isGitFolder, type Protected, type SandboxScope } from './scan.ts';
import { expandHome } from '../../system/locate.ts';

/** `extra` holds the writable folders of the settings, as the user wrote them. */
export async function scopeOf(
  { folders, rules }: Terms,
  { extra, dataDir, env }: { extra: string[]; dataDir: string; env: NodeJS.ProcessEnv },
): Promise<SandboxScope> {
  const { workspace, home } = folders;
  const added = await Promise.all(extra.map((path) => realPath(expandHome(path, home))));
  const PATH = await trustedPath(env, [workspace, ...added]);
  const git = async (...args: string[]): Promise<string[]> =>
    (await probe(['git', ...args], workspace, { ...env, PATH })) ?? [];
  const pathOf = async (...args: string[]): Promise<string[]> =>
    (await git('rev-parse', ...args)).map((line) => resolve(workspace, line.replace(/\n$/, '')));
  const [own, common, hooks, settings] = await Promise.all([
    pathOf('--git-dir'),
    pathOf('--git-common-dir'),
    pathOf('--git-path', 'hooks'),
    git('config', '--list', '--show-origin', '--name-only', '-z'),
  ]);
  const included = settings.flatMap((field) => /^file:(.+)/s.exec(field)?.[1] ?? []);
  const gitFolders = await belongingTo(workspace, await Promise.all([...common, ...own].map(realPath)));
  return {
    ...folders,
    writable: [workspace, ...gitFolders, ...added.filter(existsSync)],
    gitFolders,
    gitFiles: [...new Set([...hooks, ...included.map((file) => resolve(workspace, file))])],
    rules,
    quarantine: join(dataDir, 'quarantine'),
    PATH,
  };
}

/** A `.git` file can name any repository, so a folder counts only if its place or its own record ties it to this one. */
async function belongingTo(workspace: string, [common, own]: string[]): Promise<string[]> {
  if (!common || !own) return [];
  const above = foldersDownTo(workspace, '/').map((folder) => join(folder, '.git'));
  if (own === common) return above.some((folder) => isWithin(folder, own)) ? [own] : [];
  if (dirname(own) !== join(common, 'worktrees')) return [];
  const record = await readFile(join(own, 'gitdir'), 'utf8').catch(() => '');
  const checkout = await realPath(dirname(resolve(own, record.trimEnd())));
  return above.includes(join(checkout, '.git')) ? [common, own] : [];
}

export function layoutOf(scope: SandboxScope, found: Protected[], terms: Terms, temp: string): SandboxLayout {
  const hidden = outermost([
    ...terms.folders.own.map((path) => ({ path, isFolder: true })),
    ...found.filter((each) => each.unreadable).map(({ real, isFolder }) => ({ path: real, isFolder })),
  ]).filter(({ path }) => existsSync(path));
  const guarded = found
    .filter((each) => !isGitFolder(each))
    .map(({ real }) => ({ path: real }))
    .filter(({ path }) => scope.writable.some((root) => isWithin(root, path) || isWithin(path, root)));
  const isHidden = (path: string): boolean =>
    hidden.some((each) => isWithin(each.path, path) && !isWithin(each.path, scope.workspace));
  const readOnly = outermost(guarded)
    .map(({ path }) => path)
    .filter((path) => !isHidden(path));
  const isDenied = (path: string): boolean =>
    found.some((each) => each.unreadable && isWithin(each.real, path));
  const skills = (terms.readable ?? []).filter((path) => isHidden(path) && !isDenied(path));
  const writable = scope.writable.filter(
    (root) => !isHidden(root) && !isDenied(root) && !readOnly.some((path) => isWithin(path, root)),
  );
  return { writable, readOnly: [...readOnly, ...skills.filter(existsSync)], hidden, temp };
}
