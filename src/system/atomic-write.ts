import { spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { constants, type Stats } from 'node:fs';
import * as fs from 'node:fs/promises';
import type { Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { text } from 'node:stream/consumers';
import { codeOf, UserError } from './errors.ts';

const PERMISSIONS = 0o7777;
/** The folder is not ours to change, the owner is not ours to give, or the file is a mount point. */
const CANNOT_REPLACE = new Set(['EACCES', 'EPERM', 'EINVAL', 'EROFS', 'EBUSY']);
const DRAFT = /^\.baton-[\da-f-]{36}\.tmp$/;
const ABANDONED_AFTER_MS = 60_000;

/**
 * Writes a file so that a kill or a full disk leaves all of the old content or all of the new. Links and the
 * owner stay, and so do the permissions unless `mode` gives others. Makes missing folders. Fails with the
 * system's error, which for a read-only file is EACCES.
 */
export async function writeAtomically(
  path: string,
  bytes: string | Uint8Array,
  { mode }: { mode?: number } = {},
): Promise<void> {
  const old = await fs.stat(path).catch(unlessMissing);
  if (old && !old.isFile()) return fs.writeFile(path, bytes);
  if (old) await fs.access(path, constants.W_OK);
  else await fs.mkdir(dirname(path), { recursive: true });
  const file = await followLinks(path);
  await removeAbandonedDrafts(dirname(file));

  if (!old || old.nlink === 1) {
    try {
      return await replace(file, bytes, mode ?? old?.mode, old);
    } catch (error) {
      if (!old || !CANNOT_REPLACE.has(codeOf(error) ?? '')) throw error;
    }
  }
  if (mode !== undefined && (mode ^ old.mode) & PERMISSIONS) await fs.chmod(file, mode & PERMISSIONS);
  await overwrite(file, bytes);
}

/** Unlike `realpath`, this also follows a link to a file that is not there yet. */
async function followLinks(path: string): Promise<string> {
  const real = await fs.realpath(path).catch(unlessMissing);
  if (real) return real;
  const target = await fs.readlink(path).catch(() => undefined);
  return target ? followLinks(resolve(await fs.realpath(dirname(path)), target)) : path;
}

async function replace(
  file: string,
  bytes: string | Uint8Array,
  mode?: number,
  owner?: Stats,
): Promise<void> {
  const draft = join(dirname(file), `.baton-${randomUUID()}.tmp`);
  removeIfKilled(resolve(draft));
  const handle = await fs.open(draft, 'wx', mode === undefined ? 0o666 : 0o600);
  try {
    await handle.writeFile(bytes);
    const made = await handle.stat();
    // The owner comes first, as changing it clears the set-user-id bit.
    if (owner && (owner.uid !== made.uid || owner.gid !== made.gid)) await handle.chown(owner.uid, owner.gid);
    if (mode !== undefined && (mode ^ made.mode) & PERMISSIONS) await handle.chmod(mode & PERMISSIONS);
    await handle.sync();
    await fs.rename(draft, file);
  } catch (error) {
    await fs.rm(draft, { force: true });
    throw error;
  } finally {
    await handle.close();
  }
}

/** Exits with 1 if the old content was put back, and with 2 if it is only in its copy. */
const OVERWRITE = `
  if command -p cat "$2/new" > "$1"; then command -p rm -r "$2"; exit 0; fi
  command -p rm "$2/new"
  command -p cat "$2/old" > "$1" || exit 2
  command -p rm -r "$2"; exit 1`;

/**
 * A rename would part a file from its other hard links, so it is written in place. Both versions are on disk
 * first, and a process of its own does the copying, which therefore finishes even if baton is killed.
 */
async function overwrite(file: string, bytes: string | Uint8Array): Promise<void> {
  const copies = await fs.mkdtemp(join(tmpdir(), 'baton-write-'));
  try {
    await fs.writeFile(join(copies, 'old'), await fs.readFile(file), { flush: true });
    await fs.writeFile(join(copies, 'new'), bytes);
  } catch (error) {
    await fs.rm(copies, { recursive: true, force: true });
    throw error;
  }
  const copier = spawn('/bin/sh', ['-c', `trap '' PIPE; ${OVERWRITE}`, 'sh', resolve(file), copies], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  const [stderr] = await Promise.all([text(copier.stderr), once(copier, 'close')]);
  if (copier.exitCode === 0) return;
  const reason = stderr.trim().split(': ').at(-1) || 'interrupted';
  const state = copier.exitCode === 1 ? 'It is unchanged' : `Its old content is in ${join(copies, 'old')}`;
  throw new UserError(`Cannot write ${file} (${reason}). ${state}.`);
}

let cleanupPipe: Socket | undefined;

/** The shell's input ends when baton does, however it dies. It then removes the latest draft, if that is left. */
function removeIfKilled(draft: string): void {
  if (!cleanupPipe) {
    const script = 'while IFS= read -r line; do draft=$line; done; command -p rm -f -- "$draft"';
    const child = spawn('/bin/sh', ['-c', script, 'baton-drafts'], {
      cwd: '/',
      env: {},
      detached: true,
      stdio: ['pipe', 'ignore', 'ignore'],
    });
    const forget = (): void => (cleanupPipe = undefined);
    child.on('error', forget).unref();
    cleanupPipe = (child.stdin as Socket | undefined)?.on('error', forget).unref();
  }
  if (!draft.includes('\n')) cleanupPipe?.write(`${draft}\n`);
}

/** For the drafts that outlive even that, as in a power cut. */
async function removeAbandonedDrafts(folder: string): Promise<void> {
  for (const name of await fs.readdir(folder).catch(() => [])) {
    if (!DRAFT.test(name)) continue;
    const draft = join(folder, name);
    const stats = await fs.lstat(draft).catch(() => undefined);
    if (stats && Date.now() - stats.mtimeMs > ABANDONED_AFTER_MS) await fs.unlink(draft).catch(() => {});
  }
}

function unlessMissing(error: unknown): undefined {
  if (codeOf(error) !== 'ENOENT') throw error;
}
