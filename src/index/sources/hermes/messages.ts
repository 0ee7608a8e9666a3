import { createHash } from 'node:crypto';
import type { Item } from '../../../protocol/transcript.ts';
import {
  type Fields,
  fieldsOf,
  listOf,
  numberOf,
  parseJson,
  parseFields,
  stringOf,
} from '../../../system/fields.ts';
import { withPatchedPaths } from '../patched-paths.ts';
import { TranscriptBuilder } from '../transcript-builder.ts';
import { type Message, messagesIn } from './rows.ts';

export function readMessages(
  sessionIds: string[],
  rowsOf: (sessionId: string) => Iterable<Fields>,
  at: number,
  add: (item: Item) => void,
): void {
  const transcript = new TranscriptBuilder(add, at);
  const unanswered: string[] = [];

  for (const { role, text, row } of withoutCopies(sessionIds, rowsOf)) {
    const seconds = numberOf(row.timestamp);
    transcript.setTime(seconds && Math.round(seconds * 1000));
    if (role === 'user' || role === 'assistant' || role === 'summary') transcript.say(role, text);
    else if (role === 'tool') {
      const next = unanswered.shift();
      // Hermes's tools answer in JSON.
      const result = (text.startsWith('{') && parseFields(text)) || {};
      transcript.result(stringOf(row.tool_call_id) ?? next ?? '', text, reportsFailure(result));
      if (row.tool_name === 'clarify') transcript.say('user', answersIn(result).join('\n'));
    }
    if (role !== 'assistant') continue;

    unanswered.length = 0;
    for (const call of listOf(parseJson(stringOf(row.tool_calls) ?? '[]'))) {
      const { name, arguments: args } = fieldsOf(call.function ?? call);
      const id = stringOf(call.id) ?? `call-${row.timestamp}-${unanswered.length}`;
      const fields = fieldsOf(typeof args === 'string' ? parseJson(args) : args);
      transcript.call(id, stringOf(name) ?? 'tool', withPatchedPaths(fields));
      unanswered.push(id);
    }
  }
  transcript.flush();
}

/**
 * Compression stores the first and the latest messages again, on either side of its summary. Repeats are held back
 * until it is known whether a summary follows, since a person can also say the same thing twice.
 */
function* withoutCopies(
  sessionIds: string[],
  rowsOf: (sessionId: string) => Iterable<Fields>,
): Generator<Message> {
  const seen = new Set<string>();
  const repeats: Message[] = [];
  let latest: string | undefined;
  /** While copies are being skipped, the last of them. */
  let copiesEnd: string | undefined;

  for (const sessionId of sessionIds) {
    copiesEnd = latest;
    for (const row of rowsOf(sessionId)) {
      for (const message of messagesIn(row)) {
        const key = identityOf(message);
        if (message.role === 'summary') {
          repeats.length = 0;
          copiesEnd = latest;
          yield message;
        } else if (message.restated) {
          if (!seen.has(key)) yield message;
          seen.add(key);
        } else if (!seen.has(key)) {
          yield* [...repeats.splice(0), message];
          seen.add(key);
          latest = key;
          copiesEnd = undefined;
        } else if (copiesEnd === undefined) repeats.push(message);
        else if (copiesEnd === key) copiesEnd = undefined;
      }
    }
    yield* repeats.splice(0);
  }
}

/** A copy of a tool's result may have been shortened. */
function identityOf({ role, text, row }: Message): string {
  const parts = [
    role,
    row.tool_call_id,
    role === 'tool' && row.tool_call_id ? '' : text.trim(),
    row.tool_calls,
  ];
  return createHash('sha1').update(parts.join('\0')).digest('base64');
}

function reportsFailure({ error, exit_code, success }: Fields): boolean {
  return Boolean(error || exit_code) || success === false;
}

/** When nobody answers in time, Hermes says so in the user's place. */
function answersIn(result: Fields): string[] {
  return [result, ...listOf(result.responses)]
    .flatMap(({ user_response }) => [user_response].flat())
    .flatMap((answer) => stringOf(answer) ?? [])
    .filter((answer) => !/^(?:The user did not provide a response|\[user did not respond)/.test(answer));
}
