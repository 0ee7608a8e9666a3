import { UserError } from '../../../system/errors.ts';
import type { Item } from '../../../protocol/transcript.ts';
import { callSubjects } from '../../call-subjects.ts';
import { type Fields, fieldsOf, listOf, stringOf, timeOf } from '../../../system/fields.ts';
import { countOf } from '../counts.ts';
import type { CountUsage, SessionFacts } from '../reader.ts';
import { TranscriptBuilder } from '../transcript-builder.ts';
import { ChatEdits, messagesIn, type MessageEntry } from './edits.ts';
import { addMessage, textOf } from './message.ts';
import { workspaceAround } from './projects.ts';

/** Reads the records of a session's files twice: for its edits, then for the messages that they leave standing. */
export function readChat(
  files: Iterable<Fields>[],
  known: { workspace: string | undefined; modifiedAt: number },
  add: (item: Item) => void,
  count?: CountUsage,
): SessionFacts {
  const edits = new ChatEdits();
  const header: Fields = {};
  for (const record of inSequence(files)) {
    edits.apply(record);
    if (count) for (const message of messagesIn(record)) countMessage(message, known.modifiedAt, count);
    Object.assign(header, record.sessionId ? record : fieldsOf(record.$set));
  }
  const id = stringOf(header.sessionId);
  if (!id) throw new UserError('not a Gemini chat: it has no session id');

  // The file's own time moves when a later session adds its title.
  const transcript = new TranscriptBuilder(add, timeOf(header.startTime) ?? known.modifiedAt);
  let { workspace } = known;
  for (const [slot, message] of standingMessages(files, edits.slots)) {
    workspace ??= workspaceFromCalls(message, header.projectHash);
    if (slot.summary) transcript.say('summary', textOf(message.content));
    else addMessage(slot.editedText ? { ...message, content: slot.editedText } : message, transcript);
  }
  transcript.flush();
  return { id, workspace, title: stringOf(header.summary), child: header.kind === 'subagent' };
}

function countMessage(
  { id, timestamp, model, tokens }: Fields,
  fallbackTime: number,
  count: CountUsage,
): void {
  const { input, cached, tool, output, thoughts } = fieldsOf(tokens);
  count({
    id: String(id ?? timestamp),
    at: timeOf(timestamp) ?? fallbackTime,
    model: stringOf(model),
    inputTokens: countOf(input) + countOf(tool),
    cachedTokens: countOf(cached),
    outputTokens: countOf(output) + countOf(thoughts),
  });
}

function* inSequence(files: Iterable<Fields>[]): Generator<Fields> {
  for (const records of files) yield* records;
}

/** A message waits only while an earlier one has a later version still to come. */
function* standingMessages(
  files: Iterable<Fields>[],
  slots: MessageEntry[],
): Generator<[MessageEntry, Fields]> {
  const wanted = new Set(slots.map((slot) => slot.version));
  const waiting = new Map<number, Fields>();
  let version = 0;
  let next = 0;
  for (const record of inSequence(files)) {
    for (const message of messagesIn(record)) {
      if (wanted.has(version)) waiting.set(version, message);
      version++;
    }
    for (let slot = slots[next]; slot; slot = slots[++next]) {
      const message = waiting.get(slot.version);
      if (!message) break;
      waiting.delete(slot.version);
      yield [slot, message];
    }
  }
}

function workspaceFromCalls(message: Fields, projectHash: unknown): string | undefined {
  return listOf(message.toolCalls)
    .flatMap((call) => Object.values(callSubjects(fieldsOf(call.args))))
    .map((path) => workspaceAround(path, projectHash))
    .find((workspace) => workspace !== undefined);
}
