import { clipMiddle } from '../system/text.ts';
import type { Item } from '../protocol/transcript.ts';
import { maskSecrets } from '../system/secrets.ts';

/** About 4,000 lines. Of a longer text, the start and the end are kept. */
const MAX_TEXT_LENGTH = 200_000;
const MAX_ARGUMENT_DEPTH = 32;

/** Masks first, since a key that was cut in two would no longer be recognised. */
export function safeText(text: string, limit = MAX_TEXT_LENGTH): string {
  return clipMiddle(maskSecrets(text), limit);
}

/** An item fit to leave the index: no secrets, no endless texts, and none of the data that only its own agent can use. */
export function safeItem(item: Item, limit = MAX_TEXT_LENGTH): Item {
  const { id, at } = item;
  const safe = (text: string): string => safeText(text, limit);
  const safeValue = (value: unknown, depth: number): unknown => {
    if (typeof value === 'string') return safe(value);
    if (typeof value !== 'object' || value === null) return value;
    if (depth === MAX_ARGUMENT_DEPTH) return '…';
    return Array.isArray(value)
      ? value.map((each) => safeValue(each, depth + 1))
      : safeFields(value, depth + 1);
  };
  const safeFields = (fields: object, depth: number): Record<string, unknown> =>
    Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, safeValue(value, depth)]));

  switch (item.type) {
    case 'assistant': {
      const calls = item.calls.map((call) => ({
        ...call,
        title: safe(call.title),
        args: safeFields(call.args, 0),
      }));
      return {
        type: 'assistant',
        id,
        at,
        text: safe(item.text),
        calls,
        ...(item.repeat && { repeat: true }),
        ...(item.imported && { imported: true }),
      };
    }
    case 'tool': {
      const { callId, name, status } = item;
      return {
        type: 'tool',
        id,
        at,
        callId,
        name,
        status,
        title: safe(item.title),
        output: safe(item.output),
      };
    }
    case 'notice':
      return { ...item, title: safe(item.title), text: safe(item.text) };
    default:
      return { ...item, text: safe(item.text) };
  }
}
