import { readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { messageOf, UserError } from '../../protocol/errors.ts';
import { MAX_LINE_BYTES } from '../../protocol/lines.ts';
import { readRollout } from './codex-rollout.ts';
import { type Fields, fieldsOf, listOf, parseFields, stringOf } from './fields.ts';
import { describeFile, findFiles, type StoreFile } from './files.ts';
import { jsonLines } from './json-lines.ts';
import type { Reader, ReaderContext, Source } from './reader.ts';

const ROLLOUT_FILE = /^rollout-.+\.(?:json|jsonl|jsonl\.zst)$/;
const UUID = /[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}/i;
/** Year, month and day. */
const FOLDER_DEPTH = 3;

export const codexReader: Reader = {
  agent: 'codex',
  list(context) {
    const root = context.env.CODEX_HOME || join(context.paths.home, '.codex');
    const titles = readTitles(join(root, 'session_index.jsonl'), context);
    return ['sessions', 'archived_sessions']
      .flatMap((folder) => findFiles(join(root, folder), FOLDER_DEPTH, ROLLOUT_FILE, context))
      .map((file) => toSource(file, titles, context));
  },
};

function toSource(file: StoreFile, titles: Map<string, string>, context: ReaderContext): Source {
  const name = UUID.exec(basename(file.path))?.[0] ?? basename(file.path);
  return {
    name,
    location: file.path,
    modifiedAt: file.modifiedAt,
    // Renaming a session leaves its own file untouched.
    stamp: `${file.stamp}:${titles.get(name) ?? ''}`,
    read(add) {
      const records = file.path.endsWith('.json') ? readSingleObject(file) : jsonLines(file, context);
      const facts = readRollout(records, file.modifiedAt, add);
      return { ...facts, title: titles.get(facts.id) };
    },
  };
}

function readTitles(path: string, context: ReaderContext): Map<string, string> {
  const titles = new Map<string, string>();
  const file = describeFile(path, context);
  try {
    for (const record of file ? jsonLines(file, context) : []) {
      const [id, title] = [stringOf(record.id), stringOf(record.thread_name)];
      if (id && title) titles.set(id, title);
    }
  } catch (error) {
    context.warn(path, messageOf(error));
  }
  return titles;
}

/** The earliest format, which holds the same header and items as the first JSONL one. */
function readSingleObject(file: StoreFile): Fields[] {
  if (file.size > MAX_LINE_BYTES)
    throw new UserError(`larger than the limit of ${MAX_LINE_BYTES / 2 ** 20} MB`);
  const rollout = fieldsOf(parseFields(readFileSync(file.path, 'utf8')));
  return [fieldsOf(rollout.session), ...listOf(rollout.items)];
}
