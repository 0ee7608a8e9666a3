import { closeSync, openSync, readSync } from 'node:fs';
import { Decompress } from 'fzstd';
import { type InputLine, LineSplitter } from '../../system/lines.ts';
import { plural } from '../../system/text.ts';
import { type Fields, parseFields } from '../../system/fields.ts';
import type { StoreFile } from './files.ts';
import type { ReaderContext } from './reader.ts';

const CHUNK_BYTES = 64 * 1024;
const MAX_CACHED_BYTES = 8 * 1024 * 1024;

export interface JsonLines extends Iterable<Fields> {
  /** After a pass, the offset at which to go on. A half-written line lies beyond it. */
  readonly end: number;
  /** During a pass, where the latest record's line ends. */
  readonly offset: number;
}

/**
 * The records of a JSONL file, plain or `.zst`. Finding the active branch takes one pass and reading it another,
 * so this can be iterated again, with the same result even if the file has grown. A large file is never held whole.
 */
export function jsonLines(file: StoreFile, context: ReaderContext, start = 0): JsonLines {
  let end = start;
  let offset = start;
  let cached: [Fields, number][] | undefined;
  let warned = false;

  function* parse(): Generator<Fields> {
    let kept: typeof cached = [];
    let damaged = 0;
    for (const line of linesOf(file, start, context)) {
      if (line.end - start > MAX_CACHED_BYTES) kept = undefined;
      const record = line.text === undefined ? undefined : parseFields(line.text);
      if (record || line.terminated) end = line.end;
      if (record) {
        kept?.push([record, line.end]);
        offset = line.end;
        yield record;
      } else if (line.terminated && line.text?.trim() !== '') damaged++;
    }
    cached = kept;
    if (damaged > 0 && !warned) context.warn(file.path, `skipped ${plural(damaged, 'unreadable line')}`);
    warned = true;
  }

  function* repeat(records: [Fields, number][]): Generator<Fields> {
    for (const [record, lineEnd] of records) {
      offset = lineEnd;
      yield record;
    }
  }

  return {
    [Symbol.iterator]: () => (cached ? repeat(cached) : parse()),
    get offset() {
      return offset;
    },
    get end() {
      return end;
    },
  };
}

/** Shows each record to `note` as it goes by, which spares a large file a pass of its own. */
export function noting(records: Iterable<Fields>, note: (record: Fields) => void): Iterable<Fields> {
  return {
    *[Symbol.iterator]() {
      for (const record of records) {
        note(record);
        yield record;
      }
    },
  };
}

function* linesOf(file: StoreFile, start: number, context: ReaderContext): Generator<InputLine> {
  const splitter = new LineSplitter(start);
  const chunks = file.path.endsWith('.zst')
    ? decompressed(chunksOf(file, 0, context))
    : chunksOf(file, start, context);
  for (const chunk of chunks) yield* splitter.push(chunk);
  yield* splitter.finish();
}

function* chunksOf(file: StoreFile, start: number, context: ReaderContext): Generator<Uint8Array> {
  const descriptor = openSync(file.path, 'r');
  try {
    for (let left = file.size - start; left > 0;) {
      const chunk = Buffer.allocUnsafe(Math.min(left, CHUNK_BYTES));
      const length = readSync(descriptor, chunk, 0, chunk.length, file.size - left);
      if (length === 0) return;
      left -= length;
      context.onBytes?.(file.size - left, file.size);
      yield chunk.subarray(0, length);
    }
  } finally {
    closeSync(descriptor);
  }
}

function* decompressed(chunks: Iterable<Uint8Array>): Generator<Uint8Array> {
  const ready: Uint8Array[] = [];
  const stream = new Decompress((chunk) => ready.push(chunk));
  for (const chunk of chunks) {
    // A copy, because the decoder relies on `slice` copying, which a Buffer's does not.
    stream.push(new Uint8Array(chunk));
    yield* ready.splice(0);
  }
  stream.push(new Uint8Array(), true);
  yield* ready;
}
