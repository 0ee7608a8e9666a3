import { readFileSync } from 'node:fs';
import { messageOf, UserError } from '../../system/errors.ts';
import { MAX_LINE_BYTES } from '../../system/lines.ts';
import { type Fields, parseFields } from '../../system/fields.ts';
import { describeFile, type StoreFile } from './files.ts';
import type { ReaderContext } from './reader.ts';

function readText(file: StoreFile): string {
  if (file.size <= MAX_LINE_BYTES) return readFileSync(file.path, 'utf8');
  throw new UserError(`larger than the limit of ${MAX_LINE_BYTES / 2 ** 20} MB`);
}

/** A file that holds one JSON object. */
export function readJsonFile(file: StoreFile): Fields {
  const fields = parseFields(readText(file));
  if (!fields) throw new UserError('not a JSON object');
  return fields;
}

/** A file that a session can be read without. Empty if it is missing or unreadable. */
export function readSideFile(path: string, context: ReaderContext): string {
  const file = describeFile(path, context);
  try {
    return file ? readText(file) : '';
  } catch (error) {
    context.warn(path, messageOf(error));
    return '';
  }
}
