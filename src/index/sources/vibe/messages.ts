import { type Fields, fieldsOf, listOf, parseJson, stringOf, textsOf } from '../../../system/fields.ts';
import type { TranscriptBuilder } from '../transcript-builder.ts';
import { answersIn } from './entries.ts';

const FAILURE = /^<(?:tool_error|user_cancellation)>/;
const NOTICE = /^<(?:user_cancellation|vibe_warning|vibe_stop_event)>/;
/** At first a result was stored only as Python printed it. */
const PRINTED_ANSWER = /'answer': (['"])((?:\\.|[^\\])*?)\1/g;

/** One line of the `messages.jsonl` that Vibe 2 kept. */
export function addMessage(message: Fields, transcript: TranscriptBuilder): void {
  const text = textsOf(message.content).join('\n');
  if (message.context_boundary === 'compaction') transcript.say('summary', text);
  else if (message.injected || (message.role !== 'tool' && NOTICE.test(text))) return;
  else if (message.role === 'user') transcript.say('user', stringOf(message.input_text) ?? text);
  else if (message.role === 'assistant') transcript.say('assistant', text);
  else if (message.role === 'tool') {
    transcript.result(String(message.tool_call_id), text, FAILURE.test(text));
    if (message.name === 'ask_user_question') transcript.say('user', answersOf(message, text).join('\n'));
  }

  for (const call of listOf(message.tool_calls)) {
    const { name, arguments: args } = fieldsOf(call.function);
    const fields = fieldsOf(typeof args === 'string' ? parseJson(args) : args);
    transcript.call(String(call.id), stringOf(name) ?? 'tool', fields);
  }
}

function answersOf({ tool_result }: Fields, text: string): string[] {
  if (tool_result) return answersIn(fieldsOf(tool_result).output);
  return [...text.matchAll(PRINTED_ANSWER)].map(([, , answer = '']) => answer);
}
