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
  textsOf,
} from '../../../system/fields.ts';
import { withPatchedPaths } from '../patched-paths.ts';
import { TranscriptBuilder } from '../transcript-builder.ts';

export const MESSAGE_COLUMNS = [
  'role',
  'content',
  'tool_calls',
  'tool_call_id',
  'tool_name',
  'timestamp',
  'active',
  'compacted',
  '_compressed_summary',
  'display_kind',
];

const PARTS_PREFIX = '\0json:';
const SUMMARY = /^\[CONTEXT (?:COMPACTION|SUMMARY)/;
/** The values of `display_kind` for what Hermes says to itself. */
const MACHINERY = new Set<unknown>([
  'hidden',
  'internal_notification',
  'process_complete',
  'async_delegation_complete',
  'auto_continue',
  'model_switch',
  'personality_switch',
  'failed_turn',
]);

export function readMessages(
  sessionIds: string[],
  messagesOf: (sessionId: string) => Iterable<Fields>,
  at: number,
  add: (item: Item) => void,
): void {
  const transcript = new TranscriptBuilder(add, at);
  const unanswered: string[] = [];

  for (const row of withoutCopies(sessionIds, messagesOf)) {
    const seconds = numberOf(row.timestamp);
    transcript.setTime(seconds && Math.round(seconds * 1000));
    const text = textOf(row);
    if (isSummary(row)) transcript.say('summary', text);
    else if (MACHINERY.has(row.display_kind)) continue;
    else if (row.role === 'user' || row.role === 'assistant') transcript.say(row.role, text);
    else if (row.role === 'tool') {
      const next = unanswered.shift();
      transcript.result(stringOf(row.tool_call_id) ?? next ?? '', text, reportsFailure(text));
    }

    if (row.role === 'assistant') unanswered.length = 0;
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
  messagesOf: (sessionId: string) => Iterable<Fields>,
): Generator<Fields> {
  const seen = new Set<string>();
  const repeats: Fields[] = [];
  let latest: string | undefined;
  /** While copies are being skipped, the last of them. */
  let copiesEnd: string | undefined;

  for (const sessionId of sessionIds) {
    copiesEnd = latest;
    for (const row of messagesOf(sessionId)) {
      if (row.active === 0 && !row.compacted) continue;
      const key = identityOf(row);
      if (isSummary(row)) {
        repeats.length = 0;
        copiesEnd = latest;
        yield row;
      } else if (!seen.has(key)) {
        yield* [...repeats.splice(0), row];
        seen.add(key);
        latest = key;
        copiesEnd = undefined;
      } else if (copiesEnd === undefined) repeats.push(row);
      else if (copiesEnd === key) copiesEnd = undefined;
    }
    yield* repeats.splice(0);
  }
}

/** A copy of a tool's result may have been shortened. */
function identityOf(row: Fields): string {
  const parts = [row.role, row.tool_call_id ?? row.content, row.tool_calls];
  return createHash('sha1').update(parts.join('\0')).digest('base64');
}

function isSummary(row: Fields): boolean {
  return (
    Boolean(row._compressed_summary) || (row.role !== 'tool' && SUMMARY.test(stringOf(row.content) ?? ''))
  );
}

function textOf(row: Fields): string {
  const content = stringOf(row.content) ?? '';
  if (!content.startsWith(PARTS_PREFIX)) return content;
  return textsOf(parseJson(content.slice(PARTS_PREFIX.length))).join('\n');
}

/** Hermes's tools answer in JSON. */
function reportsFailure(output: string): boolean {
  const result = output.startsWith('{') ? parseFields(output) : undefined;
  return Boolean(result?.error || result?.exit_code) || result?.success === false;
}
