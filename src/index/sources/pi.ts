import { basename, isAbsolute, join } from 'node:path';
import { expandHome } from '../../config/paths.ts';
import { UserError } from '../../protocol/errors.ts';
import type { Item } from '../../protocol/transcript.ts';
import { type Fields, fieldsOf, listOf, parseFields, stringOf, textsOf, timeOf } from './fields.ts';
import { findFiles, type StoreFile } from './files.ts';
import { readSideFile } from './json-file.ts';
import { jsonLines } from './json-lines.ts';
import type { Reader, ReaderContext, SessionFacts } from './reader.ts';
import { TranscriptBuilder } from './transcript-builder.ts';

/** `/skill:name` is stored with the skill's whole text in its place. */
const EXPANDED_SKILL = /^<skill name="([^"]+)" location="[^"]+">\n.*?\n<\/skill>\s*/s;

export const piReader: Reader = {
  agent: 'pi',
  list: (context) =>
    sessionFolders(context)
      .flatMap((folder) => findFiles(folder, 1, /\.jsonl$/, context))
      .map((file) => ({
        name: basename(file.path, '.jsonl'),
        location: file.path,
        modifiedAt: file.modifiedAt,
        stamp: file.stamp,
        read: (add) => readSession(file, context, add),
      })),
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

function readSession(file: StoreFile, context: ReaderContext, add: (item: Item) => void): SessionFacts {
  const records = jsonLines(file, context);
  const abandoned = abandonedEntries(records);
  const transcript = new TranscriptBuilder(add, file.modifiedAt);
  let header: Fields | undefined;
  let title: string | undefined;

  for (const record of records) {
    if (record.type === 'session') header ??= record;
    if (record.type === 'session_info') title = stringOf(record.name);
    if (abandoned.has(record.id)) continue;
    transcript.setTime(timeOf(record.timestamp));
    if (record.type === 'message') addMessage(fieldsOf(record.message), transcript);
    if (record.type === 'compaction') transcript.say('summary', stringOf(record.summary) ?? '');
  }
  transcript.flush();

  const id = stringOf(header?.id) ?? /_([\da-f-]{36})\.jsonl$/.exec(file.path)?.[1];
  if (!id) throw new UserError('not a pi session: it has no header');
  return { id, workspace: stringOf(header?.cwd), title };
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
