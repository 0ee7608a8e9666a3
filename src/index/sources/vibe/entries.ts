import { type Fields, fieldsOf, listOf, numberOf, stringOf, textsOf } from '../../../system/fields.ts';
import type { TranscriptBuilder } from '../transcript-builder.ts';

const INJECTED = /^(?:<skill_content name=|You are continuing a trajectory after a context compaction\.)/;
const SUMMARY = /^<\/previous_user_messages>[^]*?<compaction_summary>([^]*)<\/compaction_summary>/;
const UNFINISHED = new Set<unknown>(['pending', 'running', 'blocked']);

/** One entry of the history that Vibe 3 keeps. */
export function addEntry(entry: Fields, transcript: TranscriptBuilder): void {
  transcript.setTime(numberOf(entry.createdAt));
  const texts = textsOf(entry.content);
  if (entry.type === 'effect') addCall(entry, transcript);
  else if (entry.type !== 'message') return;
  else if (entry.role === 'assistant') transcript.say('assistant', texts.join(''));
  else if (entry.role === 'user')
    addRequest(texts.filter((text) => !INJECTED.test(text)).join('\n'), transcript);
}

/** What the user chose or typed, from the result of `ask_user_question`. */
export function answersIn(result: unknown): string[] {
  return listOf(fieldsOf(result).answers).flatMap(({ answer }) => stringOf(answer) ?? []);
}

/** A branch starts from what the model saw, where compaction's own words stand around the user's. */
function addRequest(text: string, transcript: TranscriptBuilder): void {
  const summary = SUMMARY.exec(text)?.[1];
  transcript.say(summary === undefined ? 'user' : 'summary', summary?.trim() ?? text);
}

function addCall(entry: Fields, transcript: TranscriptBuilder): void {
  const id = String(entry.id);
  const { toolName, input } = fieldsOf(entry.detail);
  // The model knows its built-in tools without their group.
  const name = (stringOf(toolName) ?? 'tool').replace(/^(?:file_system|ui)\./, '');
  transcript.call(id, name, fieldsOf(input));

  const { status, outputText, output, error } = fieldsOf(entry.state);
  if (UNFINISHED.has(status)) return;
  const result = fieldsOf(fieldsOf(output).structured_content ?? output);
  const text = stringOf(outputText) ?? stringOf(fieldsOf(error).message) ?? stringOf(result.content) ?? '';
  transcript.result(id, text, status !== 'completed');
  if (name === 'ask_user_question') transcript.say('user', answersIn(result).join('\n'));
}
