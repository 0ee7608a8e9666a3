import type { Stats } from 'node:fs';
import { mkdir, open, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { UserError } from '../../protocol/errors.ts';
import { explain, inspect, type Place } from '../paths.ts';

/** Larger files are read as a stream, and cannot be edited. */
export const MAX_FILE_BYTES = 10 * 1024 * 1024;

export async function inspectFile(place: Place): Promise<Stats | undefined> {
  const stats = await inspect(place);
  if (stats?.isDirectory()) throw new UserError(`${place.shown} is a folder. Use glob to list its files.`);
  return stats;
}

/** The whole file, or nothing if there is none. */
export async function loadFile(place: Place): Promise<Buffer | undefined> {
  const stats = await inspectFile(place);
  if (!stats) return undefined;
  if (stats.size > MAX_FILE_BYTES) {
    throw new UserError(
      `${place.shown} is ${formatSize(stats.size)}, over the limit of ${formatSize(MAX_FILE_BYTES)}. Change it with bash.`,
    );
  }
  return readFile(place.absolute).catch((error: unknown) => {
    throw explain(error, place.shown);
  });
}

export async function saveFile(place: Place, bytes: Buffer, existing: Buffer | undefined): Promise<void> {
  try {
    if (existing) return await overwrite(place.absolute, bytes, existing.length);
    await mkdir(dirname(place.absolute), { recursive: true });
    await writeFile(place.absolute, bytes);
  } catch (error) {
    throw explain(error, place.shown);
  }
}

/** In place, which keeps links, owner and mode. It grows first, so a full disk leaves the old content. */
async function overwrite(path: string, bytes: Buffer, oldSize: number): Promise<void> {
  const file = await open(path, 'r+');
  const writeRange = async (from: number, to: number): Promise<void> => {
    for (let at = from; at < to;) at += (await file.write(bytes, at, to - at, at)).bytesWritten;
  };
  try {
    await writeRange(oldSize, bytes.length).catch(async (error: unknown) => {
      await file.truncate(oldSize);
      throw error;
    });
    await writeRange(0, Math.min(oldSize, bytes.length));
    await file.truncate(bytes.length);
  } finally {
    await file.close();
  }
}

export function formatSize(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  if (bytes < 1024 * 1024) return `${Math.round(bytes / 1024)} KB`;
  return `${Number((bytes / 1024 / 1024).toFixed(1))} MB`;
}
