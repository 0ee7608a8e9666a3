import { basename, dirname, join, parse } from 'node:path';
import { type Fields, fieldsOf, listOf, stringOf, textsOf, timeOf } from '../../../system/fields.ts';
import { findFiles, findFolders, type StoreFile } from '../files.ts';
import { readSideFile } from '../json-file.ts';
import { jsonLines } from '../json-lines.ts';
import type { ReaderContext, Source } from '../reader.ts';
import { TranscriptBuilder } from '../transcript-builder.ts';

const QUERY = /<user_query>(.*)<\/user_query>/s;
/** Context is sent in tags, and the user's words in `user_query` or bare. */
const LEADING_CONTEXT = /^(?:\s*<(timestamp|rules|workspace|[a-z]+(?:_[a-z]+)+)[ >].*?<\/\1>)+/s;
const REMINDER = /<system_reminder>.*?<\/system_reminder>/gs;
/** As in `Friday, Jul 24, 2026, 11:07 PM (UTC+8)`. */
const TIMESTAMP = /<timestamp>([^<(]+)\((UTC[^)]*)\)<\/timestamp>/;
/** In a text transcript: a marked line, and the indented ones beneath it. */
const MARKED = /^\[(Thinking|Tool call|Tool result)\] ?(.*)((?:\n+[ \t].*)*)/gm;

/** What the CLI writes: `projects/<folder>/agent-transcripts/`, with each chat in a file or a folder of its id. */
export function transcripts(context: ReaderContext): Source[] {
  const root = context.env.CURSOR_CONFIG_DIR || join(context.paths.home, '.cursor');
  return findFolders(join(root, 'projects'), context).flatMap((project) => {
    let workspace: string | undefined;
    const locate = (): string | undefined =>
      (workspace ??= folderNamed(dashed(basename(project)), '/', context));
    return findFiles(join(project, 'agent-transcripts'), 2, /\.(?:jsonl|txt)$/, context).map((file) =>
      toSource(file, locate, context),
    );
  });
}

function toSource(file: StoreFile, locate: () => string | undefined, context: ReaderContext): Source {
  const { name: id, ext } = parse(file.path);
  return {
    name: id,
    location: file.path,
    modifiedAt: file.modifiedAt,
    stamp: file.stamp,
    read(add) {
      const transcript = new TranscriptBuilder(add, file.modifiedAt);
      const records =
        ext === '.txt' ? textRecords(readSideFile(file.path, context)) : jsonLines(file, context);
      let number = 0;
      for (const record of records) addRecord(record, ++number, transcript);
      transcript.flush();
      const child = basename(dirname(file.path)) === 'subagents';
      return { id, workspace: locate(), title: undefined, child, usedAt: file.modifiedAt };
    },
  };
}

function addRecord({ role, message }: Fields, number: number, transcript: TranscriptBuilder): void {
  const { content } = fieldsOf(message);
  const blocks = listOf(content);
  const text = textsOf(
    typeof content === 'string' ? content : blocks.filter(({ type }) => type === 'text'),
  ).join('\n');
  if (role === 'user') {
    transcript.setTime(timeOf(TIMESTAMP.exec(text)?.slice(1).join('')));
    const typed = QUERY.exec(text)?.[1] ?? text.replace(LEADING_CONTEXT, '');
    transcript.say('user', typed.replaceAll(REMINDER, '').trim());
  }
  if (role === 'assistant') transcript.say('assistant', text);
  for (const [at, { type, id, name, input, tool_use_id, content: output, is_error }] of blocks.entries()) {
    if (type === 'tool_result')
      transcript.result(String(tool_use_id), textsOf(output).join('\n'), is_error === true);
    if (type !== 'tool_use') continue;
    // The same at each read, so that unchanged passages are not indexed again.
    const callId = stringOf(id) ?? `call-${number}-${at}`;
    transcript.call(
      callId,
      stringOf(name) ?? 'tool',
      typeof input === 'string' ? { input } : fieldsOf(input),
    );
  }
}

/** The older text format, as the records of the newer. */
function* textRecords(transcript: string): Generator<Fields> {
  const [, ...parts] = transcript.replaceAll('\r\n', '\n').split(/^\ufeff?(user|assistant):[ \t]*$/m);
  for (let at = 0; at < parts.length; at += 2) {
    const [role, body = ''] = parts.slice(at, at + 2);
    if (role === 'user') {
      yield { role, message: { content: body } };
      continue;
    }
    const calls = [...body.matchAll(MARKED)]
      .filter(([, mark]) => mark === 'Tool call')
      .map(([, , name, args = '']) => ({
        type: 'tool_use',
        name,
        input: Object.fromEntries(
          [...args.matchAll(/^ {2}(\w+): (.*)/gm)].map(([, key, value]) => [key, value]),
        ),
      }));
    yield {
      role,
      message: { content: [{ type: 'text', text: body.replaceAll(MARKED, '').trim() }, ...calls] },
    };
  }
}

/** A project is named by its path with dashes for all punctuation, so only the disk can say which folder that is. */
function folderNamed(name: string, parent: string, context: ReaderContext): string | undefined {
  for (const folder of findFolders(parent, { ...context, warn() {} })) {
    const part = dashed(basename(folder));
    if (part === name) return folder;
    const found = name.startsWith(`${part}-`) && folderNamed(name.slice(part.length + 1), folder, context);
    if (found) return found;
  }
  return undefined;
}

function dashed(name: string): string {
  return name.replaceAll(/[^a-z\d]+/gi, '-').replaceAll(/^-|-$/g, '');
}
