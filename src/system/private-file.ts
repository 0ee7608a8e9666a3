import { randomUUID } from 'node:crypto';
import { mkdir, realpath, rename, rm, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codeOf, messageOf, UserError } from '../protocol/errors.ts';

/** Replaces a file in one step, readable by its owner alone. A link, as into a dotfiles folder, stays a link. */
export async function writePrivateFile(path: string, text: string | Uint8Array): Promise<void> {
  const target = await realpath(path).catch(() => path);
  const draft = `${target}.${randomUUID()}.tmp`;
  try {
    await mkdir(dirname(target), { recursive: true, mode: 0o700 });
    await writeFile(draft, text, { mode: 0o600, flag: 'wx', flush: true });
    await rename(draft, target);
  } catch (error) {
    await rm(draft, { force: true }).catch(() => {});
    const reason = codeOf(error) ?? messageOf(error);
    throw new UserError(`Cannot write ${path} (${reason}). Check the folder's permissions and free space.`);
  }
}
