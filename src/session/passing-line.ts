import { randomUUID } from 'node:crypto';
import type { EventOf } from '../protocol/event.ts';
import type { ItemOf } from '../protocol/transcript.ts';

/** The event for a line that the user sees and no transcript stores. */
export function passingLine(line: Pick<ItemOf<'info'>, 'level' | 'text' | 'format'>): EventOf<'item'> {
  return { type: 'item', item: { type: 'info', ...line, id: randomUUID(), at: Date.now() } };
}
