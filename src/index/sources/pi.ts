import { basename, isAbsolute, join } from 'node:path';
import { UserError } from '../../system/errors.ts';
import type { Item } from '../../protocol/transcript.ts';
import { findBookmark, maskedTitle, placeBookmark } from './bookmark.ts';
import { countOf, recordedCost } from './counts.ts';
import {
  type Fields,
  fieldsOf,
  listOf,
  parseFields,
  stringOf,
  textsOf,
  timeOf,
} from '../../system/fields.ts';
import { findFiles, type StoreFile } from './files.ts';
import { readSideFile } from './json-file.ts';
import { type JsonLines, jsonLines } from './json-lines.ts';
import type { CountUsage, Reader, ReaderContext, SessionFacts, Source } from './reader.ts';
import { type Position, TranscriptBuilder } from './transcript-builder.ts';
import { expandHome } from '../../system/locate.ts';

const ID_IN_NAME = /_([\da-f-]{36})$/;
/** `/skill:name` is stored with the skill's whole text in its place. */
const EXPANDED_SKILL = /^<skill name="([^"]+)" location="[^"]+">\n.*?\n<\/skill>\s*/s;

export const piReader: Reader = {
  list: (context) =>
    sessionFolders(context)
      .flatMap((folder) => findFiles(folder, 1, /\.jsonl$/, context))
      .map((file) => toSource(file, context)),
};

function sessionFolders(context: ReaderContext): string[] {
  const { env, paths } = context;
  const root = expandHome(env.PI_CODING_AGENT_DIR || '~/.pi/agent', paths.home);
  const settings = parseFields(readSideFile(join(root, 'settings.json'), context));
  const chosen = expandHome(
    env.PI_CODING_AGENT_SESSION_DIR || stringOf(settings?.sessionDir) || '',
    paths.home,
  );
  // A relative folder is a different one in every workspace.
  return [...new Set([join(root, 'sessions'), chosen].filter((folder) => isAbsolute(folder)))];
}

/** What is known of a session so far. */
interface PiState extends Position {
  id?: string;
  workspace?: string;
  title?: string;
  leaf?: unknown;
}

function toSource(file: StoreFile, context: ReaderContext): Source {
  const name = basename(file.path, '.jsonl');

  function factsOf(state: PiState, records: JsonLines): SessionFacts {
    const id = state.id ?? ID_IN_NAME.exec(name)?.[1];
    if (!id) throw new UserError('not a pi session: it has no header');
    return {
      id,
      workspace: state.workspace,
      title: state.title,
      cursor: placeBookmark(file, records.end, state),
    };
  }

  return {
    name,
    location: file.path,
    modifiedAt: file.modifiedAt,
    stamp: file.stamp,
    read(add, count) {
      const records = jsonLines(file, context);
      const start = { at: file.modifiedAt, count: 0 };
      return factsOf(readEntries(records, abandonedEntries(records), start, add, count), records);
    },
    resume(cursor, add, count) {
      const bookmark = findBookmark<PiState>(file, cursor);
      if (!bookmark) return undefined;
      const records = jsonLines(file, context, bookmark.offset);
      if (!followInLine(bookmark.state.leaf, records)) return undefined;
      return factsOf(readEntries(records, new Set(), bookmark.state, add, count), records);
    },
  };
}

function readEntries(
  records: Iterable<Fields>,
  abandoned: Set<unknown>,
  before: PiState,
  add: (item: Item) => void,
  count: CountUsage | undefined,
): PiState {
  const transcript = new TranscriptBuilder(add, before.at, before.count);
  const state = { ...before };

  for (const record of records) {
    if (record.type === 'session') {
      state.id ??= stringOf(record.id);
      state.workspace ??= stringOf(record.cwd);
      continue;
    }
    if (record.type === 'session_info') state.title = maskedTitle(record.name);
    if (count) countEntry(record, transcript.position.at, count);
    if (abandoned.has(record.id)) continue;
    state.leaf = record.id;
    transcript.setTime(timeOf(record.timestamp));
    if (record.type === 'message') addMessage(fieldsOf(record.message), transcript);
    if (record.type === 'compaction') transcript.say('summary', stringOf(record.summary) ?? '');
  }
  transcript.flush();
  return { ...state, ...transcript.position };
}

/** A fork copies entries whole. Their ids are short, and the first format had none. */
function countEntry({ id, timestamp, message }: Fields, fallbackTime: number, count: CountUsage): void {
  const { role, model, usage } = fieldsOf(message);
  if (role !== 'assistant') return;
  const { input, cacheRead, cacheWrite, output, cost } = fieldsOf(usage);
  count({
    id: [id, timestamp, input].join(':'),
    at: timeOf(timestamp) ?? fallbackTime,
    model: stringOf(model),
    inputTokens: countOf(input) + countOf(cacheRead) + countOf(cacheWrite),
    cachedTokens: countOf(cacheRead),
    cacheWriteTokens: countOf(cacheWrite),
    outputTokens: countOf(output),
    cost: recordedCost(fieldsOf(cost).total),
  });
}

function followInLine(leaf: unknown, records: Iterable<Fields>): boolean {
  let previous = leaf;
  for (const { id, parentId } of records) {
    if (parentId !== previous) return false;
    previous = id;
  }
  return true;
}

/** The ids off the path from the last entry to its root. The first format had no ids, and no branches. */
function abandonedEntries(records: Iterable<Fields>): Set<unknown> {
  const parents = new Map<unknown, unknown>();
  let leaf: unknown;
  for (const { type, id, parentId } of records) {
    if (type === 'session' || id === undefined || parents.has(id)) continue;
    // A parent that was lost with a damaged line is bridged by the entry before it in the file.
    parents.set(id, parentId === null || parents.has(parentId) ? parentId : leaf);
    leaf = id;
  }
  const abandoned = new Set(parents.keys());
  while (abandoned.delete(leaf)) leaf = parents.get(leaf);
  return abandoned;
}

function addMessage(message: Fields, transcript: TranscriptBuilder): void {
  const text = textsOf(message.content).join('\n');
  if (message.role === 'user') transcript.say('user', text.replace(EXPANDED_SKILL, '/skill:$1 ').trim());
  if (message.role === 'toolResult') {
    transcript.result(stringOf(message.toolCallId) ?? '', text, message.isError === true);
  }
  if (message.role !== 'assistant') return;
  transcript.say('assistant', text);
  for (const block of listOf(message.content)) {
    if (block.type !== 'toolCall') continue;
    transcript.call(stringOf(block.id) ?? '', stringOf(block.name) ?? 'tool', fieldsOf(block.arguments));
  }
}
