import type { History, SessionRef } from '../../protocol/history.ts';
import type { Item } from '../../protocol/transcript.ts';

const FIRST_ITEMS = 200;
const LAST_ITEMS = 5000;

/** Stands for items that were not read. */
export interface Gap {
  type: 'gap';
  count: number;
}

/** A conversation from first to last. */
export type Items = Iterable<Item | Gap> | AsyncIterable<Item | Gap>;

/** Both ends of a stored session of any size, and what the user said between them. */
export async function* readForHandoff(
  history: Pick<History, 'read'>,
  ref: SessionRef,
): AsyncIterable<Item | Gap> {
  const range = { first: FIRST_ITEMS, last: LAST_ITEMS, between: true };
  const { items, between = [], latest, total } = await history.read(ref, range);
  const count = total - items.length - between.length - latest.length;
  yield* items;
  yield* between;
  if (count > 0) yield { type: 'gap', count };
  yield* latest;
}
