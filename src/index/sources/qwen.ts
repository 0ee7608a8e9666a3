import { basename, isAbsolute, join } from 'node:path';
import type { Item } from '../../protocol/transcript.ts';
import { type Fields, fieldsOf, listOf, stringOf, textsOf, timeOf } from '../../system/fields.ts';
import { expandHome } from '../../system/locate.ts';
import { countOf } from './counts.ts';
import { findFiles, findFolders, type StoreFile } from './files.ts';
import { jsonLines } from './json-lines.ts';
import type { CountUsage, Reader, ReaderContext, RequestUsage, SessionFacts } from './reader.ts';
import { TranscriptBuilder } from './transcript-builder.ts';

/** What follows was added to the prompt: the files named with `@`. */
const ADDED = '--- Content from referenced files ---';
/** A command's expansion is stored as if it were typed, and only its coming at once tells it from the next prompt. */
const EXPANSION_MS = 1000;
const REMINDER = /<(system-reminder|qwen:[\w-]+)>.*?(?:<\/\1>|$)/gs;

export const qwenReader: Reader = {
  list(context) {
    const { env, paths } = context;
    const root = expandHome(env.QWEN_RUNTIME_DIR || env.QWEN_HOME || '~/.qwen', paths.home);
    // A relative folder is a different one in every workspace.
    if (!isAbsolute(root)) return [];
    return findFolders(join(root, 'projects'), context)
      .flatMap((project) => findFiles(join(project, 'chats'), 0, /^[^.]+\.jsonl$/, context))
      .map((file) => ({
        name: basename(file.path, '.jsonl'),
        location: file.path,
        modifiedAt: file.modifiedAt,
        stamp: file.stamp,
        read: (add, count) => readChat(file, context, add, count),
      }));
  },
};

function readChat(
  file: StoreFile,
  context: ReaderContext,
  add: (item: Item) => void,
  count: CountUsage | undefined,
): SessionFacts {
  const records = jsonLines(file, context);
  const rewound = rewoundRecords(records);
  const transcript = new TranscriptBuilder(add, file.modifiedAt);
  const facts: SessionFacts = { id: basename(file.path, '.jsonl'), workspace: undefined, title: undefined };
  let command: { text: string; at: number } | undefined;

  for (const record of records) {
    const payload = fieldsOf(record.systemPayload);
    const parts = listOf(fieldsOf(record.message).parts).filter((part) => !part.thought);
    facts.workspace ??= stringOf(record.cwd);
    transcript.setTime(timeOf(record.timestamp));
    if (record.usageMetadata) count?.(usageOf(record, transcript.position.at));
    if (record.subtype === 'custom_title') facts.title = stringOf(payload.customTitle);
    if (rewound.has(record.uuid) || record.isSidechain) continue;

    if (record.subtype === 'slash_command') {
      // One that printed something, such as /stats, sent nothing.
      const isSent = payload.sentToModel ?? listOf(payload.outputHistoryItems).length === 0;
      command = isSent ? { text: stringOf(payload.rawCommand) ?? '', at: transcript.position.at } : undefined;
    } else if (record.type === 'user' && isTyped(record)) {
      const isExpansion = command && transcript.position.at - command.at < EXPANSION_MS;
      transcript.say(
        'user',
        (isExpansion && command?.text) || (stringOf(payload.displayText) ?? typedText(parts)),
      );
      command = undefined;
    } else if (record.type === 'assistant') {
      transcript.say('assistant', textsOf(parts).join(''));
      for (const { id, name, args } of listOf(parts.map((part) => part.functionCall)))
        transcript.call(String(id), stringOf(name) ?? 'tool', fieldsOf(args));
    } else if (record.type === 'tool_result') {
      addResults(parts, fieldsOf(record.toolCallResult).status, transcript);
    }
  }
  transcript.flush();
  return facts;
}

function isTyped({ subtype, provenance = 'real_user' }: Fields): boolean {
  return provenance === 'real_user' && (subtype === undefined || subtype === 'mid_turn_user_message');
}

function typedText(parts: Fields[]): string {
  const [text = ''] = textsOf(parts).join('\n').replace(REMINDER, '').split(ADDED, 1);
  return text.trim();
}

function addResults(parts: Fields[], status: unknown, transcript: TranscriptBuilder): void {
  for (const { id, response } of listOf(parts.map((part) => part.functionResponse))) {
    const { output, error } = fieldsOf(response);
    const text = stringOf(output) ?? stringOf(error) ?? '';
    transcript.result(String(id), text, error !== undefined || status === 'error' || status === 'cancelled');
  }
}

/** A rewind names the last record that stays as its parent. Other breaks in the chain lose nothing. */
function rewoundRecords(records: Iterable<Fields>): Set<unknown> {
  const kept: unknown[] = [];
  const rewound = new Set<unknown>();
  for (const { uuid, parentUuid, subtype } of records) {
    const last = subtype === 'rewind' ? kept.lastIndexOf(parentUuid) : undefined;
    if (last !== undefined && (last >= 0 || parentUuid === null))
      for (const id of kept.splice(last + 1)) rewound.add(id);
    if (uuid) kept.push(uuid);
  }
  return rewound;
}

function usageOf({ uuid, model, usageMetadata }: Fields, at: number): RequestUsage {
  const usage = fieldsOf(usageMetadata);
  const inputTokens = countOf(usage.promptTokenCount);
  return {
    id: String(uuid ?? at),
    at,
    model: stringOf(model),
    inputTokens,
    cachedTokens: countOf(usage.cachedContentTokenCount),
    // Whether the candidates take in the thoughts depends on the provider.
    outputTokens: Math.max(countOf(usage.candidatesTokenCount), countOf(usage.totalTokenCount) - inputTokens),
  };
}
