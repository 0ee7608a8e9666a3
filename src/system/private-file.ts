import { existsSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { dirname } from 'node:path';
import { codeOf, messageOf, UserError } from './errors.ts';
import { writeAtomically } from './atomic-write.ts';

/** Writes a file that its owner alone may read, as it may hold keys. With `keepMode`, only if it is new. */
export async function writePrivateFile(
  path: string,
  text: string | Uint8Array,
  { keepMode = false } = {},
): Promise<void> {
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeAtomically(path, text, { mode: keepMode && existsSync(path) ? undefined : 0o600 });
  } catch (error) {
    if (error instanceof UserError) throw error;
    const reason = codeOf(error) ?? messageOf(error);
    throw new UserError(
      `Cannot write ${path} (${reason}). Check its permissions, the folder's, and the free space.`,
    );
  }
}
