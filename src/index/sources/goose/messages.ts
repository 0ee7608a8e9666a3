import type { Item } from '../../../protocol/transcript.ts';
import { type Fields, fieldsOf, listOf, numberOf, stringOf, textsOf } from '../../../system/fields.ts';
import { TranscriptBuilder } from '../transcript-builder.ts';

/** Takes `{ role, created, content, metadata }`, whether that was a line or a row. */
export function readMessages(
  messages: Iterable<Fields>,
  fallbackTime: number,
  add: (item: Item) => void,
): void {
  const transcript = new TranscriptBuilder(add, fallbackTime);
  for (const { role, created, content, metadata } of messages) {
    // What only the model sees includes summaries. The turns that one replaces are still there.
    if ((role !== 'user' && role !== 'assistant') || fieldsOf(metadata).userVisible === false) continue;
    transcript.setTime(timeOfSeconds(created));
    const blocks = listOf(content);
    for (const { type, id, toolResult } of blocks) {
      if (type !== 'toolResponse') continue;
      const { status, value, error } = fieldsOf(toolResult);
      const { content: output = value, isError } = fieldsOf(value);
      const text = stringOf(error) ?? textFor('assistant', listOf(output));
      transcript.result(String(id), text, status === 'error' || isError === true);
    }
    transcript.say(role, textFor('user', blocks));
    for (const { type, id, toolCall } of blocks) {
      if (type !== 'toolRequest' && type !== 'frontendToolRequest') continue;
      const { name, arguments: args } = fieldsOf(fieldsOf(toolCall).value);
      if (typeof name === 'string') transcript.call(String(id), name, fieldsOf(args));
    }
  }
  transcript.flush();
}

export function timeOfSeconds(value: unknown): number | undefined {
  const seconds = numberOf(value);
  return seconds ? seconds * 1000 : undefined;
}

/** A block may be meant for one side alone. A tool often gives its output once for each. */
function textFor(side: 'user' | 'assistant', blocks: Fields[]): string {
  const meant = blocks.filter(({ type, annotations }) => {
    const { audience } = fieldsOf(annotations);
    return type === 'text' && (!Array.isArray(audience) || audience.includes(side));
  });
  return textsOf(meant).join('\n');
}
