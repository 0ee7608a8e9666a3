import type { Stats } from 'node:fs';
import { readdir, stat } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { codeOf, UserError } from './errors.ts';
import { foldLookalikes, spelledOut } from './lookalike.ts';
import { isWithin } from './within.ts';

/** A path that a model named. */
export interface LocatedPath {
  absolute: string;
  /** Relative to the workspace when it is inside it. */
  shown: string;
}

export function locate(path: string, workspace: string, home: string): LocatedPath {
  const absolute = resolve(workspace, expandHome(path, home));
  return { absolute, shown: isWithin(workspace, absolute) ? relative(workspace, absolute) || '.' : absolute };
}

/** Describes a file or a folder, if there is one. Refuses anything else, since reading it may never end. */
export async function statFileOrFolder({ absolute, shown }: LocatedPath): Promise<Stats | undefined> {
  const stats = await stat(absolute).catch((error: unknown) => {
    if (codeOf(error) === 'ENOENT') return undefined;
    throw explainFileError(error, shown);
  });
  if (!stats || stats.isFile() || stats.isDirectory()) return stats;
  const kind = stats.isFIFO() ? 'a named pipe' : stats.isSocket() ? 'a socket' : 'a device';
  throw new UserError(`${shown} is ${kind}. Only regular files can be used.`);
}

export async function notFound({ absolute, shown }: LocatedPath): Promise<UserError> {
  const twin = await lookalikeOf(absolute);
  const advice =
    twin && twin !== absolute
      ? `A path that only looks the same does: ${spelledOut(twin)}. Give it with these JSON escapes.`
      : 'Use glob to find the right path.';
  return new UserError(`${shown} does not exist. ${advice}`);
}

/** Such as a macOS screenshot, whose name has a narrow space, or a name with its accents stored apart. */
async function lookalikeOf(path: string): Promise<string | undefined> {
  if (await stat(path).catch(() => undefined)) return path;
  const folder = await lookalikeOf(dirname(path));
  if (!folder) return undefined;
  const names = await readdir(folder).catch(() => []);
  const name = names.find((each) => foldLookalikes(each) === foldLookalikes(basename(path)));
  return name && join(folder, name);
}

const REASONS: Record<string, string> = {
  EACCES: 'permission denied. Check its owner and mode',
  EPERM: 'permission denied. Check its owner and mode',
  EROFS: 'the file system is read-only',
  ENOSPC: 'the disk is full. Free some space and try again',
  EDQUOT: 'the disk quota is used up. Free some space and try again',
  ENOTDIR: 'part of that path is a file, not a folder',
  ELOOP: 'its symbolic links form a loop',
  ENAMETOOLONG: 'the name is too long',
};

/** Puts a file system error into plain words, where there are any. */
export function explainFileError(error: unknown, shown: string): unknown {
  const reason = REASONS[codeOf(error) ?? ''];
  return reason ? new UserError(`Cannot use ${shown}: ${reason}.`) : error;
}

/** An MCP or service definition sets variables with no shell to expand the tilde. */
export function expandHome(path: string, home: string): string {
  return path.replace(/^~(?=\/|$)/, () => home);
}

/** The reverse, for showing a path. */
export function abbreviateHome(path: string, home: string): string {
  return `${path}/`.startsWith(`${home}/`) ? `~${path.slice(home.length)}` : path;
}
