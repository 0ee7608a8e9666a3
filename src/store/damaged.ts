import type { Item, ToolCall } from '../protocol/transcript.ts';

const TITLE = 'A damaged message was left out';
const TEXT = 'A message here is damaged, or from another version of baton, and could not be read.';

/** Takes the place of a stored item that does not parse. The row itself is left as it is. */
export function damagedItem(id: string, type: string): Item {
  return type === 'info'
    ? { type, id, at: 0, level: 'warning', text: `${TITLE}.` }
    : { type: 'notice', id, at: 0, kind: 'notice', title: TITLE, text: TEXT };
}

const isDamaged = (item: Item): boolean => item.type === 'notice' && item.title === TITLE;

/** Servers refuse a call with no result and a result with no call, and a damaged item may have been either. */
export function withCallsPaired(items: readonly Item[]): readonly Item[] {
  if (!items.some(isDamaged)) return items;
  const paired: Item[] = [];
  const open = new Map<string, ToolCall>();
  for (const item of items) {
    if (item.type === 'tool') {
      if (open.delete(item.callId)) paired.push(item);
      continue;
    }
    if (isDamaged(item) && open.size > 0) continue;
    for (const { id: callId, name, title } of open.values()) {
      const id = `${item.id}:${callId}`;
      paired.push({ type: 'tool', id, at: item.at, callId, name, title, status: 'error', output: TEXT });
    }
    open.clear();
    paired.push(item);
    if (item.type === 'assistant') for (const call of item.calls) open.set(call.id, call);
  }
  return paired;
}
