import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import * as fs from 'node:fs';
import { dirname } from 'node:path';
import { codeOf, messageOf, UserError } from '../../system/errors.ts';
import { namesIn, type Objects, statOf } from './objects.ts';
import { type BytePath, type PathChange, isFolder, isLink, onDisk, type Version } from './version.ts';

const PERMISSIONS = 0o7777;
/** Named as `writeAtomically` names its own, so that either clears away what a kill left of the other's. */
const DRAFT = /^\.baton-[\da-f-]{36}\.tmp$/;
const PASSING = new Set(['ENOSPC', 'EDQUOT', 'EFBIG', 'EIO', 'EMFILE', 'ENFILE']);

export interface RestoreFailure {
  reason: string;
  /** Whether a later try may succeed, as after a full disk. */
  mayPass: boolean;
}

/** Takes each path from `before` to `after`. Returns the reason for each one that it could not. */
export function applyChanges(
  changes: readonly PathChange[],
  objects: Objects,
): Map<BytePath, RestoreFailure> {
  const failures = new Map<BytePath, RestoreFailure>();
  const removes = ({ after }: PathChange): boolean => !after;
  // A folder is emptied before it goes, and made before it is filled.
  for (const change of [...changes.filter(removes).reverse(), ...changes.filter((each) => !removes(each))]) {
    try {
      apply(change, objects);
    } catch (error) {
      failures.set(change.path, failureOf(error));
    }
  }
  return failures;
}

/** Whether a link has taken the place of a folder above the path, which then names some other file. */
export function isRedirected(path: BytePath): boolean {
  const folder = dirname(path);
  return folder !== path && (statOf(folder)?.isSymbolicLink() || isRedirected(folder));
}

/** Whether the change reverses a tool's write, and can go the same way: through hard links, keeping the owner. */
export function isRewrite({ path, before, after, written }: PathChange): boolean {
  const areFiles = [before, after].every((version) => version?.hash && !isLink(version));
  const isWritable = ((before?.mode ?? 0) & fs.constants.S_IWUSR) !== 0;
  return written === true && areFiles && isWritable && isUtf8(onDisk(path));
}

/** Removes the half-written copies that a killed process left beside these files. */
export function removeDrafts(changes: readonly PathChange[]): void {
  const started = Date.now() - process.uptime() * 1000;
  for (const folder of new Set(changes.map(({ path }) => dirname(path)))) {
    for (const name of namesIn(folder)?.filter((each) => DRAFT.test(each)) ?? []) {
      const draft = `${folder}/${name}`;
      // A newer one is another session's write under way.
      if ((statOf(draft)?.ctimeMs ?? started) < started) fs.rmSync(onDisk(draft), { force: true });
    }
  }
}

function apply({ path, before, after }: PathChange, objects: Objects): void {
  if (isRedirected(path)) throw new UserError('its folder is now a link');
  if (before?.unsaved) throw new UserError('no copy can be kept of it: over 10 MiB, or unreadable');
  const target = onDisk(path);
  if (!after) return isFolder(before) ? fs.rmdirSync(target) : fs.unlinkSync(target);
  if (isFolder(after)) {
    if (before && !isFolder(before)) fs.unlinkSync(target);
    fs.mkdirSync(target, { recursive: true });
    return fs.chmodSync(target, after.mode & PERMISSIONS);
  }
  const bytes = copyOf(after, objects);
  if (isFolder(before)) fs.rmdirSync(target);
  replace(path, after, bytes);
}

/** By renaming, so that a failure leaves the file whole, and nothing that a link there leads to is touched. */
function replace(path: BytePath, version: Version, bytes: Buffer): void {
  fs.mkdirSync(onDisk(dirname(path)), { recursive: true });
  const draft = onDisk(`${dirname(path)}/.baton-${randomUUID()}.tmp`);
  try {
    if (isLink(version)) fs.symlinkSync(bytes, draft);
    else {
      fs.writeFileSync(draft, bytes, { mode: 0o600, flag: 'wx', flush: true });
      fs.chmodSync(draft, version.mode & PERMISSIONS);
    }
    fs.renameSync(draft, onDisk(path));
  } catch (error) {
    fs.rmSync(draft, { force: true });
    throw error;
  }
}

export function copyOf(version: Version, objects: Objects): Buffer {
  const bytes = objects.read(version);
  if (bytes) return bytes;
  if (!version.unsaved) throw new UserError('its copy has expired');
  throw new UserError('no copy was kept: over 10 MiB, unreadable, or deleted from git');
}

export function failureOf(error: unknown): RestoreFailure {
  const [code = '', message] = [codeOf(error), messageOf(error)];
  const reason = code === 'ENOTEMPTY' ? 'it holds other files' : /^E[A-Z]+: ([^,]+)/.exec(message)?.[1];
  return { reason: reason ?? message, mayPass: PASSING.has(code) || /no space|quota/i.test(message) };
}
