// The store of Cline's CLI: a manifest and a list of messages for each session, both rewritten whole.
import { basename, join } from 'node:path';
import {
  type Fields,
  fieldsOf,
  listOf,
  numberOf,
  parseFields,
  stringOf,
  textsOf,
} from '../../../system/fields.ts';
import { countOf, recordedCost } from '../counts.ts';
import { describeFile, findFolders } from '../files.ts';
import { readJsonFile, readSideFile } from '../json-file.ts';
import type { CountUsage, ReaderContext, Source } from '../reader.ts';
import { TranscriptBuilder } from '../transcript-builder.ts';

const TYPED = /<user_(?:input|command slash="([^"]*)")[^>]*>(.*)<\/user_(?:input|command)>/s;
const NOT_TYPED =
  /^(?:<mode_notice>.*<\/mode_notice>)?\s*(?:\[SYSTEM\]|\[TASK RESUMPTION\]|The user approved switching to act mode\.)/;
const MODE_NOTICE = /<mode_notice>.*?<\/mode_notice>/gs;

export function listSessions(root: string, context: ReaderContext): Source[] {
  return findFolders(root, context).flatMap((folder): Source[] => {
    const id = basename(folder);
    const file = describeFile(join(folder, `${id}.messages.json`), context);
    if (!file) return [];
    const manifest = join(folder, `${id}.json`);
    const source: Source = {
      name: id,
      location: file.path,
      modifiedAt: file.modifiedAt,
      stamp: `${file.stamp}:${describeFile(manifest, context)?.stamp}`,
      read(add, count) {
        const { agent = 'lead', messages } = readJsonFile(file);
        const { cwd, metadata } = parseFields(readSideFile(manifest, context)) ?? {};
        const transcript = new TranscriptBuilder(add, file.modifiedAt);
        const questions = new Set<unknown>();
        for (const message of listOf(messages)) {
          transcript.setTime(numberOf(message.ts));
          if (count && message.metrics) countMessage(message, transcript.position.at, count);
          addMessage(message, transcript, questions);
        }
        transcript.flush();
        return {
          id,
          workspace: stringOf(cwd),
          title: stringOf(fieldsOf(metadata).title),
          child: agent !== 'lead',
        };
      },
    };
    return [source];
  });
}

function addMessage(
  { role, content, metadata }: Fields,
  transcript: TranscriptBuilder,
  questions: Set<unknown>,
): void {
  const { kind, summary, displayRole, userRunSpan } = fieldsOf(metadata);
  if (kind === 'compaction_summary') return transcript.say('summary', stringOf(summary) ?? '');
  // Errors and notices are stored as messages too.
  if (displayRole) return;
  if (role === 'assistant') transcript.say('assistant', textsOf(content).join('\n\n'));
  for (const block of listOf(content)) {
    if (block.type === 'tool_use') {
      if (block.name === 'ask_question') questions.add(block.id);
      transcript.call(String(block.id), stringOf(block.name) ?? 'tool', fieldsOf(block.input));
    } else if (block.type === 'tool_result') {
      // A call may run several commands or read several files, each with a result of its own.
      const entries = listOf(
        typeof block.content === 'string' ? [parseFields(block.content)] : block.content,
      );
      const texts = entries.flatMap(
        ({ text, result, error }) => stringOf(text) ?? stringOf(result) ?? stringOf(error) ?? [],
      );
      const output = texts.join('\n') || (stringOf(block.content) ?? '');
      const failed = block.is_error === true || entries.some(({ success }) => success === false);
      transcript.result(String(block.tool_use_id), output, failed);
      if (questions.has(block.tool_use_id) && !failed) transcript.say('user', output);
    }
  }
  if (role !== 'user') return;
  const text = textsOf(content).join('\n');
  const [, command, typed] = TYPED.exec(text) ?? [];
  if (kind || userRunSpan === 0 || NOT_TYPED.test(typed ?? text)) return;
  if (typed !== undefined)
    transcript.say('user', `${command ? `/${command} ` : ''}${typed.replace(MODE_NOTICE, '').trim()}`);
  else transcript.say('user', text);
}

function countMessage({ id, metrics, modelInfo }: Fields, at: number, count: CountUsage): void {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens, cost } = fieldsOf(metrics);
  count({
    id: String(id ?? at),
    at,
    model: stringOf(fieldsOf(modelInfo).id),
    inputTokens: countOf(inputTokens),
    cachedTokens: countOf(cacheReadTokens),
    cacheWriteTokens: countOf(cacheWriteTokens),
    outputTokens: countOf(outputTokens),
    cost: recordedCost(cost),
  });
}
