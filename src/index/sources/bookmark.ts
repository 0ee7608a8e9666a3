import { createHash } from 'node:crypto';
import { closeSync, fstatSync, openSync, readSync } from 'node:fs';
import { stringOf } from '../../system/fields.ts';
import { maskSecrets } from '../../system/secrets.ts';
import type { StoreFile } from './files.ts';

const SAMPLE_BYTES = 8 * 1024;

interface Bookmark<State> {
  offset: number;
  fingerprint: string;
  /** What the reader needs to know of the lines before `offset`. */
  state: State;
}

/** A cursor for a JSONL file that was read up to `offset`. Other kinds of file can only be read whole. */
export function placeBookmark(file: StoreFile, offset: number, state: object): string | undefined {
  if (!file.path.endsWith('.jsonl')) return undefined;
  return JSON.stringify({ offset, fingerprint: fingerprintOf(file, offset), state });
}

/** The bookmark, provided that the file has only grown since it was placed. */
export function findBookmark<State>(file: StoreFile, cursor: string): Bookmark<State> | undefined {
  const bookmark = intactBookmark<State>(file, cursor);
  return bookmark && file.size > bookmark.offset ? bookmark : undefined;
}

/** The bookmark, provided that what lies before it is as it was. */
export function intactBookmark<State>(file: StoreFile, cursor: string): Bookmark<State> | undefined {
  const bookmark = JSON.parse(cursor) as Bookmark<State>;
  const intact =
    file.size >= bookmark.offset && fingerprintOf(file, bookmark.offset) === bookmark.fingerprint;
  return intact ? bookmark : undefined;
}

/** A bookmark's state is stored as it is, so a title is masked before it goes in. */
export function maskedTitle(value: unknown): string | undefined {
  return stringOf(maskSecrets(stringOf(value) ?? ''));
}

/** A file that is replaced has a new inode, and an edit of any other length shifts the bytes before `offset`. */
function fingerprintOf(file: StoreFile, offset: number): string {
  const descriptor = openSync(file.path, 'r');
  try {
    const hash = createHash('sha1').update(String(fstatSync(descriptor).ino));
    const sample = Buffer.allocUnsafe(Math.min(offset, SAMPLE_BYTES));
    for (const start of [0, offset - sample.length]) {
      hash.update(sample.subarray(0, readSync(descriptor, sample, 0, sample.length, start)));
    }
    return hash.digest('base64');
  } finally {
    closeSync(descriptor);
  }
}
