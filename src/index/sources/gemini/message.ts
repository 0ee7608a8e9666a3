import { type Fields, fieldsOf, listOf, stringOf, textsOf, timeOf } from '../../../system/fields.ts';
import type { TranscriptBuilder } from '../transcript-builder.ts';

const NOT_TYPED =
  /^(?:<(?:session|hook)_context>|I ran the following shell command:|This is the Gemini CLI\. We are setting up|System: (?:Please continue|Potential loop detected))/;
/** What follows either of these was added to the prompt: the files named with `@`, or a hook's output. */
const ADDED = /--- Content from referenced files ---|<hook_context>/;
/** What was typed during a turn travels with the next results. */
const STEERING = /^User (?:steering update|hints):\n<user_input>\n(.*?)\n<\/user_input>/ms;
const BRIEF_POINTER = 'Carry on as this brief says: @';
const ATTACHMENT_MARKS = /\n?(?:Content from @[^\n]*:\n|--- End of content ---)/g;
/** A hand-off breaks its long lines at this length. */
const BROKEN_LINE = /^(.{950})\n/gmu;

/** The text of a string, a part or a list of parts, without the model's thoughts. */
export function textOf(content: unknown): string {
  const parts = [content].flat().map((part) => (typeof part === 'string' ? { text: part } : part));
  return textsOf(listOf(parts).filter((part) => !part.thought)).join('');
}

export function addMessage(message: Fields, transcript: TranscriptBuilder): void {
  transcript.setTime(timeOf(message.timestamp));
  if (message.type === 'user') transcript.say('user', typedText(message));
  if (message.type !== 'gemini') return;

  transcript.say('assistant', textOf(message.content));
  const calls = listOf(message.toolCalls);
  for (const { id, name, args } of calls) {
    transcript.call(stringOf(id) ?? '', stringOf(name) ?? 'tool', fieldsOf(args));
  }
  for (const call of calls) addResult(call, transcript);
}

function typedText({ content, displayContent }: Fields): string {
  const sent = textOf(content);
  const [prompt = '', attached] = sent.split(ADDED, 2);
  const steering = STEERING.exec(prompt)?.[1];
  if (steering !== undefined || listOf(content).some((part) => part.functionResponse)) return steering ?? '';
  if (attached && prompt.startsWith(BRIEF_POINTER))
    return attached.replace(ATTACHMENT_MARKS, '').replace(BROKEN_LINE, '$1').trim() || prompt;
  const [typed = ''] = (textOf(displayContent) || sent).split(ADDED, 1);
  return NOT_TYPED.test(typed.trim()) ? '' : typed.trim();
}

function addResult(call: Fields, transcript: TranscriptBuilder): void {
  const failed = call.status === 'error' || call.status === 'cancelled';
  if (!failed && !call.result) return;
  const responses = listOf([call.result].flat()).map((part) => fieldsOf(part.functionResponse));
  const { output, error } = fieldsOf((responses.find(({ id }) => id === call.id) ?? responses[0])?.response);
  const text = stringOf(output) ?? stringOf(error) ?? textOf(call.result);
  transcript.result(stringOf(call.id) ?? '', text, failed);
}
