import { basename } from 'node:path';
import { type Fields, fieldsOf, stringOf } from '../../system/fields.ts';
import type { StoreFile } from './files.ts';
import { jsonLines } from './json-lines.ts';
import type { ReaderContext } from './reader.ts';

const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/gi;

/** A file is named for its thread. One that goes on from another, as after a revert, adds an id of its own. */
export function idsOf(file: StoreFile): { thread: string; rollout: string } {
  const name = basename(file.path);
  const [thread = name, rollout = thread] = name.match(UUID) ?? [];
  return { thread, rollout };
}

/** A rollout's records, with those that its `history_base` borrows from earlier files put in after its header. */
export function withAncestry(
  file: StoreFile,
  records: Iterable<Fields>,
  files: ReadonlyMap<string, StoreFile>,
  context: ReaderContext,
): Iterable<Fields> {
  let borrowed: Iterable<Fields>[] | undefined;
  return {
    *[Symbol.iterator]() {
      let atHeader = true;
      for (const record of records) {
        yield record;
        if (atHeader) for (const part of (borrowed ??= ancestors(file, record, files, context))) yield* part;
        atHeader = false;
      }
    },
  };
}

/** Oldest first. */
function ancestors(
  file: StoreFile,
  header: Fields,
  files: ReadonlyMap<string, StoreFile>,
  context: ReaderContext,
): Iterable<Fields>[] {
  const parts: Iterable<Fields>[] = [];
  const visited = new Set([file]);
  for (let current: Fields | undefined = header; ;) {
    const base = fieldsOf(fieldsOf(current?.payload).history_base);
    const id = stringOf(base.thread_id);
    if (!id) return parts;
    const parent = files.get(id);
    if (!parent || visited.has(parent)) {
      if (!context.ownTurnsOnly) context.warn(file.path, `its earlier turns are in ${id}, which is missing`);
      return parts;
    }
    if (context.ownTurnsOnly && idsOf(parent).thread !== idsOf(file).thread) return parts;
    visited.add(parent);
    const records = jsonLines(parent, context);
    parts.unshift({ [Symbol.iterator]: () => before(records, Number(base.end_ordinal_exclusive)) });
    [current] = records;
  }
}

function* before(records: Iterable<Fields>, ordinal: number): Generator<Fields> {
  for (const record of records) {
    if (Number(record.ordinal) >= ordinal) return;
    yield record;
  }
}
