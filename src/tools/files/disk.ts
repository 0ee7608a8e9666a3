import { createHash } from 'node:crypto';
import type { Stats } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { UserError } from '../../system/errors.ts';
import { writeAtomically } from '../../system/atomic-write.ts';
import { explainFileError, statFileOrFolder, type LocatedPath } from '../../system/locate.ts';

/** Larger files are read as a stream, and cannot be edited. */
export const MAX_FILE_BYTES = 10 * 1024 * 1024;

export async function inspectFile(place: LocatedPath): Promise<Stats | undefined> {
  const stats = await statFileOrFolder(place);
  if (stats?.isDirectory()) throw new UserError(`${place.shown} is a folder. Use glob to list its files.`);
  return stats;
}

/** The whole file, or nothing if there is none. */
export async function loadFile(place: LocatedPath): Promise<Buffer | undefined> {
  const stats = await inspectFile(place);
  if (!stats) return undefined;
  if (stats.size > MAX_FILE_BYTES) {
    throw new UserError(
      `${place.shown} is ${formatSize(stats.size)}, over the limit of ${formatSize(MAX_FILE_BYTES)}. Change it with bash.`,
    );
  }
  return readFile(place.absolute).catch((error: unknown) => {
    throw explainFileError(error, place.shown);
  });
}

export async function saveFile(place: LocatedPath, bytes: Buffer): Promise<void> {
  await writeAtomically(place.absolute, bytes).catch((error: unknown) => {
    throw explainFileError(error, place.shown);
  });
}

export function digestOf(content: Buffer | string): string {
  return createHash('sha256').update(content).digest('base64');
}

export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  if (bytes < 1024 * 1024) return `${Math.round(bytes / 1024)} KB`;
  return `${Number((bytes / 1024 / 1024).toFixed(1))} MB`;
}
