import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, messageOf, UserError } from '../../protocol/errors.ts';
import { type Objects, statOf } from './objects.ts';
import { type BytePath, type Change, isFolder, isLink, onDisk, type Version } from './version.ts';

const PERMISSIONS = 0o7777;

/** Takes each path from `before` to `after`. Returns the reason for each one that it could not. */
export function applyChanges(changes: readonly Change[], objects: Objects): Map<BytePath, string> {
  const failures = new Map<BytePath, string>();
  const removes = ({ after }: Change): boolean => !after;
  // A folder is emptied before it goes, and made before it is filled.
  for (const change of [...changes.filter(removes).reverse(), ...changes.filter((each) => !removes(each))]) {
    try {
      apply(change, objects);
    } catch (error) {
      failures.set(change.path, reasonFor(error));
    }
  }
  return failures;
}

/** Whether a link has taken the place of a folder above the path, which then names some other file. */
export function isRedirected(path: BytePath): boolean {
  const folder = dirname(path);
  return folder !== path && (statOf(folder)?.isSymbolicLink() || isRedirected(folder));
}

function apply({ path, before, after }: Change, objects: Objects): void {
  if (isRedirected(path)) throw new UserError('its folder is now a link');
  if (before?.unsaved) throw new UserError('no copy can be kept of it: over 10 MiB, or unreadable');
  const target = onDisk(path);
  if (!after) return isFolder(before) ? fs.rmdirSync(target) : fs.unlinkSync(target);
  if (isFolder(after)) {
    if (before && !isFolder(before)) fs.unlinkSync(target);
    fs.mkdirSync(target, { recursive: true });
    return fs.chmodSync(target, after.mode & PERMISSIONS);
  }
  const bytes = objects.read(after);
  if (!bytes)
    throw new UserError(
      after.unsaved ? 'no copy was kept: over 10 MiB, or unreadable' : 'its copy has expired',
    );
  if (isFolder(before)) fs.rmdirSync(target);
  replace(path, after, bytes);
}

/** By renaming, so that a failure leaves the file whole. */
function replace(path: BytePath, version: Version, bytes: Buffer): void {
  fs.mkdirSync(onDisk(dirname(path)), { recursive: true });
  const draft = onDisk(`${dirname(path)}/.baton-${randomUUID()}`);
  try {
    if (isLink(version)) fs.symlinkSync(bytes, draft);
    else {
      fs.writeFileSync(draft, bytes, { mode: 0o600, flag: 'wx' });
      fs.chmodSync(draft, version.mode & PERMISSIONS);
    }
    fs.renameSync(draft, onDisk(path));
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}

function reasonFor(error: unknown): string {
  if (codeOf(error) === 'ENOTEMPTY') return 'it holds other files';
  return /^E[A-Z]+: ([^,]+)/.exec(messageOf(error))?.[1] ?? messageOf(error);
}
