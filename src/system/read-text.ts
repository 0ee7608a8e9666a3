import { createReadStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { text } from 'node:stream/consumers';
import { codeOf, messageOf, UsageError } from './errors.ts';

export interface TextFile {
  text: string;
  /** The file goes on past the limit. */
  cut: boolean;
}

/** The start of a UTF-8 file, without its BOM. Nothing if it is missing, or is a folder, pipe or device. */
export async function readText(path: string, maxBytes: number): Promise<TextFile | undefined> {
  try {
    const stats = await stat(path);
    if (!stats.isFile()) return undefined;
    const start = await text(createReadStream(path, { end: maxBytes - 1 }));
    return { text: start, cut: stats.size > maxBytes };
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    const reason = codeOf(error) ?? messageOf(error);
    throw new UsageError(`Cannot read ${path} (${reason}). Check its permissions, or remove it.`);
  }
}
