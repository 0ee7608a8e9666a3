import type { AgentEvent } from '../../protocol/event.ts';
import type { Item } from '../../protocol/transcript.ts';

const CUT_OFF: Item = {
  type: 'info',
  id: '',
  at: 0,
  level: 'warning',
  text: 'This turn was cut off before its reply. Send a message to go on.',
};

/** A resumed session as events that can be rendered one by one, with keys read between them. */
export function inPieces(event: AgentEvent): AgentEvent[] {
  if (event.type !== 'session') return [event];
  const { items } = event;
  const later = [...items.slice(1), ...(endsMidTurn(items) ? [CUT_OFF] : [])];
  return [
    { ...event, items: items.slice(0, 1) },
    ...later.map((item): AgentEvent => ({ type: 'item', item })),
  ];
}

/** A turn that ends in any other way leaves a reply, or a line that says why there is none. */
function endsMidTurn(items: Item[]): boolean {
  const last = items.at(-1);
  if (!last || last.imported) return false;
  if (last.type !== 'tool') return last.type === 'user';
  // A command that the user ran is no part of a turn.
  return items.some((item) => item.type === 'assistant' && item.calls.some(({ id }) => id === last.callId));
}
