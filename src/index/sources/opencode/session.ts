import type { Item } from '../../../protocol/transcript.ts';
import { type Fields, fieldsOf, numberOf, stringOf, textsOf } from '../../../system/fields.ts';
import { withPatchedPaths } from '../patched-paths.ts';
import type { CountUsage, SessionFacts } from '../reader.ts';
import { TranscriptBuilder } from '../transcript-builder.ts';
import { countMessage } from './usage.ts';

const PLACEHOLDER_TITLE = /^(?:New|Child) session - \d{4}-/;
/** Stands in for the prompt of a `!` command, which is stored as if the model had run it. */
const USER_COMMAND = 'The following tool was executed by the user';

export interface OpencodeMessage {
  info: Fields;
  parts: Fields[];
}

/** The objects are the same whether they were kept in files or in rows. */
export function readSession(
  id: string,
  session: Fields,
  messages: Iterable<OpencodeMessage>,
  add: (item: Item) => void,
  count?: CountUsage,
): SessionFacts {
  const transcript = new TranscriptBuilder(add, numberOf(fieldsOf(session.time).updated) ?? 0);
  let workspace = stringOf(session.directory);
  let afterUserCommand = false;

  for (const { info, parts } of beforeRevert(messages, fieldsOf(session.revert), count)) {
    const earliest = fieldsOf(info.metadata);
    workspace ??= stringOf(fieldsOf(info.path ?? fieldsOf(earliest.assistant).path).cwd);
    transcript.setTime(numberOf(fieldsOf(info.time ?? earliest.time).created));
    const text = textsOf(parts.filter((part) => part.type === 'text' && !part.synthetic && !part.ignored));
    if (info.role === 'user')
      transcript.say('user', unquoted([...text, ...parts.flatMap(subtaskLine)].join('\n')));
    const isUserCommand = afterUserCommand;
    afterUserCommand = parts.some((part) => part.synthetic && part.text === USER_COMMAND);
    if (info.role !== 'assistant' || isUserCommand) continue;
    transcript.say(info.summary === true ? 'summary' : 'assistant', text.join('\n\n'));
    addCalls(
      parts.filter((part) => part.type === 'tool'),
      transcript,
    );
  }
  transcript.flush();

  const title = stringOf(session.title);
  return {
    id,
    workspace,
    title: PLACEHOLDER_TITLE.test(title ?? '') ? undefined : title,
    child: stringOf(session.parentID) !== undefined,
  };
}

/** `/undo` only marks the place. What follows it is deleted at the next prompt, and is counted until then. */
function* beforeRevert(
  messages: Iterable<OpencodeMessage>,
  revert: Fields,
  count: CountUsage | undefined,
): Generator<OpencodeMessage> {
  let undone = false;
  for (const message of messages) {
    if (count) countMessage(message.info, message.parts, count);
    if (message.info.id === revert.messageID) {
      const kept = message.parts.findIndex((part) => part.id === revert.partID);
      if (kept > 0) yield { ...message, parts: message.parts.slice(0, kept) };
      undone = true;
    }
    if (!undone) yield message;
  }
}

function addCalls(parts: Fields[], transcript: TranscriptBuilder): void {
  const calls = parts.map((part) => ({
    id: stringOf(part.callID) ?? String(part.id),
    name: stringOf(part.tool) ?? 'tool',
    state: fieldsOf(part.state),
  }));
  for (const { id, name, state } of calls) transcript.call(id, name, withPatchedPaths(fieldsOf(state.input)));
  for (const { id, state } of calls) {
    if (state.status === 'error') transcript.result(id, stringOf(state.error) ?? '', true);
    if (state.status === 'completed') {
      transcript.result(id, stringOf(state.output) ?? '', Boolean(fieldsOf(state.metadata).exit));
    }
  }
}

/** A command that runs in a sub-agent leaves no text, only its prompt with the user's arguments filled in. */
function subtaskLine({ type, command, prompt }: Fields): string[] {
  if (type !== 'subtask' || !stringOf(prompt)) return [];
  return [stringOf(command) ? `/${String(command)} ${String(prompt)}` : String(prompt)];
}

/** `opencode run` puts quotes around an argument that has a space, and escapes the quotes inside it. */
function unquoted(text: string): string {
  const inner = text.slice(1, -1);
  const wrapped = text === `"${inner}"` && inner.includes(' ') && !/(?<!\\)"/.test(inner);
  return wrapped ? inner.replaceAll('\\"', '"') : text;
}
