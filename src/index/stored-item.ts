import { clipMiddle } from '../protocol/text.ts';
import type { Item, ItemOf } from '../protocol/transcript.ts';
import { callSubjects } from './call-subjects.ts';

/** About 4,000 lines. Of a longer message, the start and the end are kept. */
const MAX_TEXT_LENGTH = 200_000;

export type StoredItem = ItemOf<'user' | 'assistant'>;

/** What the index keeps of an item: what was said and what was acted on, but no output. */
export function toStored(item: Item): StoredItem | undefined {
  if (item.type !== 'user' && item.type !== 'assistant') return undefined;
  const said = { id: item.id, at: item.at, text: clipMiddle(item.text, MAX_TEXT_LENGTH) };
  if (item.type === 'user') return { type: 'user', ...said };
  return {
    type: 'assistant',
    ...said,
    calls: item.calls.map((call) => ({ ...call, args: callSubjects(call.args) })),
  };
}

/** The text by which an item is found. */
export function textOf(item: StoredItem): string {
  if (item.type === 'user') return item.text;
  return [item.text, ...item.calls.flatMap((call) => Object.values(call.args))].join('\n');
}
