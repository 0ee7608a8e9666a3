import { randomBytes } from 'node:crypto';
import { lstatSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { UserError } from '../system/errors.ts';

/** A socket's path holds 103 bytes on macOS, and a longer one is cut short without an error. */
const MAX_PATH_BYTES = 100;

/**
 * A new name in a folder that only this user can enter. Not under XDG_RUNTIME_DIR, which goes when the user logs out,
 * and that is just when a host must go on.
 */
export function newSocketPath(dataDir: string): string {
  const uid = process.getuid?.();
  const name = `${randomBytes(6).toString('hex')}.sock`;
  const beside = join(dataDir, 'run');
  const folder = Buffer.byteLength(join(beside, name)) <= MAX_PATH_BYTES ? beside : `/tmp/baton-${uid}`;
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  const stats = lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== uid || stats.mode & 0o077) {
    throw new UserError(
      `${folder} must be a folder of yours that nobody else can enter. Remove it, or run: chmod 700 ${folder}`,
    );
  }
  return join(folder, name);
}
