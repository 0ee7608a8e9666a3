import { basename, dirname, join } from 'node:path';
import { type Fields, stringOf } from '../../../system/fields.ts';
import { findFiles, type StoreFile } from '../files.ts';
import { readJsonFile } from '../json-file.ts';
import { jsonLines } from '../json-lines.ts';
import type { Reader, ReaderContext, Source } from '../reader.ts';
import { readChat } from './chat.ts';
import { listProjects } from './projects.ts';

const SHORT_ID_LENGTH = 8;

type Group<Each> = [Each, ...Each[]];

interface ChatFile extends StoreFile {
  /** `session-TIME-ID8`, or a sub-agent's id. */
  stem: string;
  workspace: string | undefined;
}

export const geminiReader: Reader = {
  list(context) {
    const root = join(context.env.GEMINI_CLI_HOME || context.paths.home, '.gemini');
    const files = listProjects(root, context).flatMap(({ folder, workspace }) =>
      findFiles(join(folder, 'chats'), 1, /\.jsonl?$/, context).map((file) => ({
        ...file,
        stem: basename(file.path).replace(/\.jsonl?$/, ''),
        workspace,
      })),
    );
    const current = groupBy(files, (file) => file.stem).map((copies) => copies.reduce(preferred));
    return groupBy(current, (file) => file.stem.slice(-SHORT_ID_LENGTH))
      .flatMap((alike) => bySession(alike, context))
      .map((parts) => toSource(parts, context));
  },
};

/** Resuming a `.json` chat writes a `.jsonl` beside it, and an upgrade copies whole project folders. */
function preferred(a: ChatFile, b: ChatFile): ChatFile {
  const lead =
    Number(a.path.endsWith('.jsonl')) - Number(b.path.endsWith('.jsonl')) || a.modifiedAt - b.modifiedAt;
  return { ...(lead >= 0 ? a : b), workspace: a.workspace ?? b.workspace };
}

function toSource(parts: Group<ChatFile>, context: ReaderContext): Source {
  const startOf = (file: ChatFile): string => file.stem.slice(0, -SHORT_ID_LENGTH);
  const [first] = parts.sort((a, b) => (startOf(a) < startOf(b) ? -1 : 1));
  const modifiedAt = Math.max(...parts.map((file) => file.modifiedAt));
  const workspace = parts.find((file) => file.workspace)?.workspace;
  return {
    name: first.stem,
    location: first.path,
    modifiedAt,
    stamp: [...parts.map((file) => file.stamp), workspace].join(':'),
    read(add, count) {
      const files = parts.map((file) => recordsOf(file, context));
      const facts = readChat(files, { workspace, modifiedAt }, add, count);
      return { ...facts, child: facts.child || basename(dirname(first.path)) !== 'chats' };
    },
  };
}

function recordsOf(file: StoreFile, context: ReaderContext): Iterable<Fields> {
  return file.path.endsWith('.json') ? [readJsonFile(file)] : jsonLines(file, context);
}

/** One session can go on in a second file. Only files whose names end alike are opened to find out. */
function bySession(alike: Group<ChatFile>, context: ReaderContext): Group<ChatFile>[] {
  if (alike.length === 1) return [alike];
  const headers = new Map(alike.map((file) => [file, firstRecordOf(file, context)]));
  // Resuming with a prompt can leave that prompt in a file with no header, which Gemini never loads.
  const chats = alike.filter((file) => headers.get(file)?.id === undefined);
  return groupBy(chats, (file) => stringOf(headers.get(file)?.sessionId) ?? file.stem);
}

function firstRecordOf(file: ChatFile, context: ReaderContext): Fields | undefined {
  try {
    const [first] = recordsOf(file, context);
    return first;
  } catch {
    // Reading it will name the fault.
    return undefined;
  }
}

function groupBy<Each>(all: Each[], keyOf: (each: Each) => string): Group<Each>[] {
  const groups = new Map<string, Group<Each>>();
  for (const each of all) {
    const key = keyOf(each);
    if (!groups.get(key)?.push(each)) groups.set(key, [each]);
  }
  return [...groups.values()];
}
