import { existsSync, lstatSync, readFileSync } from 'node:fs';
import { chmod, cp, lstat, mkdir, mkdtemp, readlink, rename, rm } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import picomatch from 'picomatch';
import { parseRule, type Rules, toolKey } from '../../protocol/rules.ts';
import { isWithin } from '../../system/within.ts';
import type { Folders } from '../facts.ts';
import { GUARDED } from '../guarded.ts';
import { realPath } from '../real-path.ts';
import { ruleLists } from '../rule-list.ts';
import { outermost } from './layout.ts';
import { type NameMatches, type NameQuery, searchNames } from './name-search.ts';

const MAX_REOPENED = 8;
/** What in a git folder names a program, or another folder to take such names from. */
const GIT_CONTROLS = ['config', 'config.worktree', 'hooks', 'commondir', 'gitdir'];

/** Where to look for protected paths. Plain data, since the keeper gets it too. */
export interface SandboxScope extends Folders {
  writable: string[];
  /** Those of the workspace's repository, which may lie outside it. */
  gitFolders: string[];
  /** Hooks and settings that the repository keeps under names of its own choice. */
  gitFiles: string[];
  rules: Rules;
  /** Where what is set aside goes. */
  quarantine: string;
  PATH: string;
}

export interface Protected {
  path: string;
  real: string;
  /** Differs once a link has been replaced, which no mount can prevent. */
  id: string;
  isFolder: boolean;
  unreadable: boolean;
}

/** Everything that exists now and that a command must not write, or must not read either. */
export async function scan(scope: SandboxScope): Promise<Protected[]> {
  const { deny } = ruleLists(scope.rules, scope);
  const { literal, queries } = namedByRules(scope);
  const outside = scope.gitFolders.filter((folder) => !isWithin(scope.workspace, folder));
  const roots = [scope.workspace, ...outside];
  const names = [...GUARDED.map((name) => basename(name)), ...GIT_CONTROLS, 'HEAD'];
  const matches = await searchAll([...roots.map((root) => ({ root, names })), ...queries]);
  const inRoots = (path: string): boolean => roots.some((root) => isWithin(root, path));
  const guarded = [...guardedAmong(matches.paths.filter(inRoots), scope), ...matches.closed.filter(inRoots)];
  const denied = [...literal, ...matches.paths].filter(
    (path) => deny.forPath('read', path) || deny.forPath('edit', path),
  );
  const found = await Promise.all(
    [...new Set([...guarded, ...denied])].map(async (path) => {
      if (!isGarbled(path) && !(await lstat(path).catch(() => undefined))) return [];
      const real = await realPath(path);
      const id = `${path}\0${await readlink(path).catch(() => '')}`;
      const isFolder = (await lstat(real).catch(() => undefined))?.isDirectory() ?? false;
      return { path, real, id, isFolder, unreadable: deny.forPath('read', path) !== undefined };
    }),
  );
  return found.flat().toSorted((a, b) => a.path.length - b.path.length);
}

/** A path that is not UTF-8 cannot be named to another program, so nothing can protect it. */
export function isGarbled(path: string): boolean {
  return path.includes('\uFFFD');
}

/** Walks each root once, however many rules ask about it. */
async function searchAll(queries: NameQuery[]): Promise<NameMatches> {
  const merged = new Map<string, NameQuery>();
  for (const query of queries) {
    const key = `${query.depth} ${query.root}`;
    merged.set(key, { ...query, names: [...(merged.get(key)?.names ?? []), ...query.names] });
  }
  const all = await Promise.all([...merged.values()].map(searchNames));
  return { paths: all.flatMap(({ paths }) => paths), closed: all.flatMap(({ closed }) => closed) };
}

function guardedAmong(paths: string[], { workspace, gitFolders, gitFiles }: SandboxScope): string[] {
  // Git takes any folder with these for a repository, whatever its name.
  const isRepository = (folder: string): boolean =>
    ['objects', 'commondir'].some((name) => existsSync(join(folder, name)));
  const heads = paths.filter((path) => basename(path) === 'HEAD' && isRepository(dirname(path)));
  const repositories = new Set([...gitFolders, ...heads.map(dirname)]);
  const inGit = (path: string): boolean =>
    path.includes('/.git/') || gitFolders.some((folder) => isWithin(folder, path));

  const guarded = paths.filter((path) => {
    const lower = path.toLowerCase();
    const folder = dirname(path);
    if (GIT_CONTROLS.includes(basename(lower)) && (repositories.has(folder) || basename(folder) === '.git'))
      return true;
    if (lower.endsWith('/.git')) return true;
    // Packages ship their authors' editor and CI settings, which nothing here runs.
    if (relative(workspace, path).split('/').includes('node_modules')) return false;
    return GUARDED.some((name) => lower.endsWith(`/${name}`));
  });
  // A link such as `.github` would supply the guarded name inside it from somewhere else.
  const twoPart = GUARDED.filter((name) => name.includes('/')).map((name) => join(workspace, name));
  return [...guarded, ...twoPart, ...heads.filter((path) => !inGit(path)), ...gitFiles];
}

/** Where to look for a superset of the paths that the rules on files match. */
function namedByRules(scope: SandboxScope): { literal: string[]; queries: NameQuery[] } {
  const searches = scope.rules.deny.flatMap((rule) => {
    const { tool, pattern = './' } = parseRule(rule);
    const bases = [scope.rules.projects?.[rule], scope.rules.base, scope.workspace].flatMap(
      (base) => base ?? [],
    );
    if (!['read', 'edit'].includes(toolKey(tool))) return [];
    const [, start, rest = ''] =
      /^(~\/|\/\/?|\.\/)?(.*?)\/?$/.exec(pattern.replace(/^(~|\.\.?)$/, '$1/.')) ?? [];
    const anchored = start || rest.includes('/') ? rest : `**/${rest}`;
    const { base, glob } = picomatch.scan(anchored.replace(/(^|\/)\*\*$/, ''), { unescape: true });
    const folders = { '~/': [scope.home], '//': ['/'], '/': ['/', ...bases] }[start ?? ''];
    const name = /[{}()[\]\\]/.test(glob) ? '*' : basename(glob);
    const depth = /\*\*|[{(]/.test(glob) ? undefined : glob.split('/').length;
    return [...new Set(folders ?? bases)].map((folder) => ({
      root: resolve(folder, base),
      names: glob ? [name] : [],
      depth,
    }));
  });
  return {
    literal: searches.filter(({ names }) => names.length === 0).map(({ root }) => root),
    queries: searches.filter(({ names }) => names.length > 0),
  };
}

/** What has come into being where a command can write. */
export async function appearedSince(known: ReadonlySet<string>, scope: SandboxScope): Promise<Protected[]> {
  let found = await scan(scope);
  for (let depth = 0; depth < MAX_REOPENED && (await reopen(found, known)); depth++)
    found = await scan(scope);
  const closed = found.filter((each) => each.isFolder && known.has(each.id) && !isGitFolder(each));
  return found.filter(
    ({ id, path }) =>
      !known.has(id) &&
      scope.writable.some((root) => root !== path && isWithin(root, path)) &&
      !closed.some((folder) => folder.path !== path && isWithin(folder.path, path)) &&
      !isPlainWorktreeEntry(path),
  );
}

/** Makes folders listable again that a command has closed, perhaps over something it made. Says if there were any. */
async function reopen(found: Protected[], known: ReadonlySet<string>): Promise<boolean> {
  const attempts = found
    .filter(({ id, isFolder }) => isFolder && !known.has(id))
    .map(async ({ path }) => {
      const { mode } = await lstat(path);
      if ((mode & 0o500) === 0o500) return false;
      await chmod(path, mode | 0o500);
      return true;
    });
  return (await Promise.allSettled(attempts)).some((each) => each.status === 'fulfilled' && each.value);
}

/** Committing writes in a git folder, so only the files in it that name programs are closed. */
export function isGitFolder({ path, real, isFolder }: Protected): boolean {
  return isFolder && path === real && basename(path) === '.git';
}

/** What `git worktree add` leaves, as a team does while its members run commands. It leads to no other settings. */
function isPlainWorktreeEntry(path: string): boolean {
  if (!/\/\.git\/worktrees\/[^/]+\/(commondir|gitdir)$/.test(path)) return false;
  const file = join(dirname(path), 'commondir');
  const stats = lstatSync(file, { throwIfNoEntry: false });
  const usual = '../..\n';
  return stats?.isFile() === true && stats.size === usual.length && readFileSync(file, 'utf8') === usual;
}

/** Moves them to a new folder, which it returns. Nothing is deleted, since the user may have made it meanwhile. */
export async function setAside(found: Protected[], { quarantine }: SandboxScope): Promise<string> {
  await mkdir(quarantine, { recursive: true, mode: 0o700 });
  const folder = await mkdtemp(join(quarantine, `${new Date().toISOString().slice(0, 10)}-`));
  const moves = outermost(found).map(async ({ path }) => {
    const target = join(folder, path);
    await mkdir(dirname(target), { recursive: true });
    // The command may have taken away the permissions that moving needs.
    for (const each of [dirname(path), path]) {
      const stats = await lstat(each);
      if (stats.isDirectory() && (stats.mode & 0o700) !== 0o700) await chmod(each, stats.mode | 0o700);
    }
    await rename(path, target).catch(async () => {
      await cp(path, target, { recursive: true, verbatimSymlinks: true });
      await rm(path, { recursive: true });
    });
  });
  // One that fails must not cut the others short.
  await Promise.allSettled(moves);
  await Promise.all(moves);
  return folder;
}
