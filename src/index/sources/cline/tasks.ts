// The store of Cline's editor extensions: each task's messages as the model got them, and one list of all tasks.
import { basename, join } from 'node:path';
import { UserError } from '../../../system/errors.ts';
import {
  type Fields,
  fieldsOf,
  listOf,
  numberOf,
  parseJson,
  stringOf,
  textsOf,
} from '../../../system/fields.ts';
import { countOf, recordedCost } from '../counts.ts';
import { describeFile, findFolders } from '../files.ts';
import { readSideFile } from '../json-file.ts';
import type { ReaderContext, RequestUsage, Source } from '../reader.ts';
import { TranscriptBuilder } from '../transcript-builder.ts';

/** Most models write their calls into the reply, as XML. */
const XML_CALL = /^<([a-z]+(?:_[a-z]+)+)>\s*(<.*?)<\/\1>/gms;
const XML_ARGUMENT = /<(\w+)>\n?(.*?)\n?<\/\1>/gs;
const THINKING = /<thinking>.*?<\/thinking>/gs;
/** The tools through which it speaks to the user, and the argument that holds the words. */
const SPEECH = new Map([
  ['attempt_completion', 'result'],
  ['ask_followup_question', 'question'],
  ['plan_mode_respond', 'response'],
  ['plan_mode_response', 'response'],
  ['act_mode_respond', 'response'],
]);
const TYPED = /^<(task|answer|feedback|user_message)>\s*(.*?)\s*<\/\1>/gms;
/** In a tool's output the same tags may be a file's text, so they count only after one of Cline's own sentences. */
const LEAD_IN =
  /(?:feedback|continuation|guide you|plan|tool in your response\.?\)?|tool):\s*$|completion again\.\s*$/;
const FAILURE =
  /^(?:\[.*\] Result:\s*)?(?:The user denied this operation|The tool execution failed|Skipping tool)/;
const FOLDER = /# Current Working Directory \((.+?)\) Files/;

interface Call {
  id: string;
  name: string;
  args: Fields;
}

export function listTasks(root: string, context: ReaderContext): Source[] {
  const folders = findFolders(join(root, 'tasks'), context);
  if (folders.length === 0) return [];
  const history = listOf(parseJson(readSideFile(join(root, 'state/taskHistory.json'), context).trim()));
  const entries = new Map(history.map((entry) => [entry.id, entry]));

  return folders.flatMap((folder): Source[] => {
    const id = basename(folder);
    const file = describeFile(join(folder, 'api_conversation_history.json'), context);
    if (!file) return [];
    const entry = entries.get(id) ?? {};
    const source: Source = {
      name: id,
      location: file.path,
      modifiedAt: file.modifiedAt,
      stamp: [file.stamp, entry.tokensOut, entry.cwdOnTaskInitialization].join(':'),
      read(add, count) {
        const parsed = parseJson(readSideFile(file.path, context).trim());
        if (!Array.isArray(parsed)) throw new UserError('not a list of messages');
        const messages = listOf(parsed);
        const at = numberOf(entry.ts) ?? file.modifiedAt;
        addMessages(messages, new TranscriptBuilder(add, at));
        if (entry.tokensOut)
          count?.({
            id,
            at,
            ...totalsOf(entry),
            calls: messages.filter(({ role }) => role === 'assistant').length,
          });
        const named = FOLDER.exec(textsOf(messages[0]?.content).join('\n'))?.[1];
        return { id, workspace: stringOf(entry.cwdOnTaskInitialization) ?? named, title: undefined };
      },
    };
    return [source];
  });
}

function addMessages(messages: Fields[], transcript: TranscriptBuilder): void {
  let open: Call[] = [];
  for (const [index, { role, content, ts }] of messages.entries()) {
    transcript.setTime(numberOf(ts));
    if (role === 'assistant') open = addReply(content, String(index), transcript);
    else addResponse(content, open.splice(0), transcript);
  }
  transcript.flush();
}

/** Gives the calls that await a result. */
function addReply(content: unknown, id: string, transcript: TranscriptBuilder): Call[] {
  const text = textsOf(content).join('\n\n').replace(THINKING, '');
  const written = [...text.matchAll(XML_CALL)].map(([, name = '', body = ''], at) => ({
    id: `${id}:${at}`,
    name,
    args: Object.fromEntries([...body.matchAll(XML_ARGUMENT)].map(([, key, value]) => [key, value])),
  }));
  const native = listOf(content)
    .filter(({ type }) => type === 'tool_use')
    .map((block) => ({ id: String(block.id), name: String(block.name), args: fieldsOf(block.input) }));
  const all: Call[] = [...written, ...native];
  const spoken = all.map(({ name, args }) => stringOf(args[SPEECH.get(name) ?? '']));
  transcript.say('assistant', [text.replace(XML_CALL, '').trim(), ...spoken].filter(Boolean).join('\n\n'));
  const calls = all.filter(({ name }) => !SPEECH.has(name));
  for (const call of calls) transcript.call(call.id, call.name, call.args);
  return calls;
}

/** One message holds the results, what the user typed and a description of the editor. */
function addResponse(content: unknown, calls: Call[], transcript: TranscriptBuilder): void {
  const results = listOf(content).filter(({ type }) => type === 'tool_result');
  const texts = [...results.flatMap((result) => textsOf(result.content)), ...textsOf(content)];
  const text = texts.filter((each) => !each.trimStart().startsWith('<environment_details>')).join('\n');
  for (const { id } of calls) {
    const own = results.find((result) => result.tool_use_id === id);
    const output = own ? textsOf(own.content).join('\n') : text;
    transcript.result(id, output, own?.is_error === true || FAILURE.test(output));
  }
  for (const { 2: typed = '', index } of text.matchAll(TYPED)) {
    if (calls.length === 0 || LEAD_IN.test(text.slice(Math.max(0, index - 60), index)))
      transcript.say('user', typed);
  }
}

function totalsOf(entry: Fields): Omit<RequestUsage, 'id' | 'at'> {
  const cachedTokens = countOf(entry.cacheReads);
  const cacheWriteTokens = countOf(entry.cacheWrites);
  return {
    model: stringOf(entry.modelId),
    inputTokens: countOf(entry.tokensIn) + cachedTokens + cacheWriteTokens,
    cachedTokens,
    cacheWriteTokens,
    outputTokens: countOf(entry.tokensOut),
    cost: recordedCost(entry.totalCost),
  };
}
