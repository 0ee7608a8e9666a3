import { basename, dirname, join } from 'node:path';
import { parse } from 'yaml';
import type { Item } from '../../protocol/transcript.ts';
import { type Fields, fieldsOf, listOf, parseFields, stringOf, timeOf } from '../../system/fields.ts';
import { countOf } from './counts.ts';
import { describeFile, findFiles, findFolders, type StoreFile } from './files.ts';
import { readSideFile } from './json-file.ts';
import { jsonLines } from './json-lines.ts';
import type { CountUsage, Reader, ReaderContext, RequestUsage, SessionFacts, Source } from './reader.ts';
import { TranscriptBuilder } from './transcript-builder.ts';

const INJECTED = /^\s*<(?:skill-context|system_notification|system_reminder)\b/;
/** Prompts that a skill, another agent or Copilot itself sent. */
const INJECTED_SOURCE = /^(?:skill|agent|system|schedule|autopilot|instruction|hook)/;

export const copilotReader: Reader = {
  list(context) {
    const root = join(context.env.COPILOT_HOME || join(context.paths.home, '.copilot'), 'session-state');
    // Early versions kept one file for each session, with no folder.
    const flat = findFiles(root, 0, /\.jsonl$/, context).map((file) =>
      toSource(basename(file.path, '.jsonl'), file, context),
    );
    const inFolders = findFolders(root, context).flatMap((folder) => {
      const file = describeFile(join(folder, 'events.jsonl'), context);
      return file ? toSource(basename(folder), file, context) : [];
    });
    return [...flat, ...inFolders];
  },
};

function toSource(name: string, file: StoreFile, context: ReaderContext): Source {
  const about = join(dirname(file.path), 'workspace.yaml');
  return {
    name,
    location: file.path,
    modifiedAt: file.modifiedAt,
    stamp: `${file.stamp}:${describeFile(about, context)?.stamp}`,
    read(add, count) {
      const { id, workspace } = readEvents(jsonLines(file, context), file.modifiedAt, add, count);
      const { name: title, summary, cwd } = parseAbout(readSideFile(about, context));
      return {
        id: id ?? name,
        workspace: workspace ?? stringOf(cwd),
        title: stringOf(title) ?? stringOf(summary),
      };
    },
  };
}

function parseAbout(text: string): Fields {
  try {
    return fieldsOf(parse(text, { schema: 'failsafe', logLevel: 'error' }));
  } catch {
    return {};
  }
}

function readEvents(
  events: Iterable<Fields>,
  modifiedAt: number,
  add: (item: Item) => void,
  count: CountUsage | undefined,
): Partial<SessionFacts> {
  const transcript = new TranscriptBuilder(add, modifiedAt);
  let start: Fields | undefined;
  let countsRequests = false;

  for (const event of events) {
    const data = fieldsOf(event.data);
    transcript.setTime(timeOf(event.timestamp));
    const { at } = transcript.position;
    if (event.type === 'session.start') start ??= data;
    if (event.type === 'session.usage_record') {
      const usage = fieldsOf(data.usage);
      countsRequests = true;
      count?.({
        id: String(usage.apiCallId ?? event.id),
        at,
        model: stringOf(usage.model),
        ...tokensOf(usage),
      });
    }
    // Earlier versions give only totals, when they exit.
    if (event.type === 'session.shutdown' && !countsRequests) {
      for (const [model, metrics] of Object.entries(fieldsOf(data.modelMetrics))) {
        const { usage, requests } = fieldsOf(metrics);
        const calls = countOf(fieldsOf(requests).count);
        count?.({ id: `${String(event.id ?? at)}:${model}`, at, model, calls, ...tokensOf(fieldsOf(usage)) });
      }
    }
    const isSubAgents = event.agentId || data.parentToolCallId;
    if (!isSubAgents) addEvent(event.type, data, transcript);
  }
  transcript.flush();
  return { id: stringOf(start?.sessionId), workspace: stringOf(fieldsOf(start?.context).cwd) };
}

function addEvent(type: unknown, data: Fields, transcript: TranscriptBuilder): void {
  const text = stringOf(data.content) ?? '';
  if (type === 'user.message') {
    const isInjected =
      data.isAutopilotContinuation ||
      INJECTED_SOURCE.test(stringOf(data.source) ?? '') ||
      INJECTED.test(text);
    if (!isInjected) transcript.say('user', text);
  } else if (type === 'assistant.message') {
    transcript.say('assistant', text);
    for (const { toolCallId, name, arguments: args } of listOf(data.toolRequests)) {
      // A patch is one bare string.
      const fields = typeof args === 'string' ? (parseFields(args) ?? { input: args }) : fieldsOf(args);
      transcript.call(String(toolCallId), stringOf(name) ?? 'tool', fields);
    }
  } else if (type === 'tool.execution_complete') {
    const output = stringOf(fieldsOf(data.result).content) ?? stringOf(fieldsOf(data.error).message) ?? '';
    transcript.result(String(data.toolCallId), output, data.success === false);
  } else if (type === 'session.compaction_complete') {
    transcript.say('summary', stringOf(data.summaryContent) ?? '');
  }
}

function tokensOf(usage: Fields): Omit<RequestUsage, 'id' | 'at' | 'model'> {
  return {
    inputTokens: countOf(usage.inputTokens),
    cachedTokens: countOf(usage.cacheReadTokens),
    cacheWriteTokens: countOf(usage.cacheWriteTokens),
    outputTokens: countOf(usage.outputTokens),
  };
}
