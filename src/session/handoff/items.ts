import type { History, SessionRef } from '../../protocol/history.ts';
import type { Item } from '../../protocol/transcript.ts';

const FIRST_ITEMS = 200;
const LAST_ITEMS = 5000;

/** Stands for items that were not read. */
interface Gap {
  type: 'gap';
  count: number;
}

/** A conversation from first to last. It is read once, and never held whole. */
export type Items = Iterable<Item | Gap> | AsyncIterable<Item | Gap>;

/** Both ends of a stored session of any size, and its latest request wherever that stands. */
export async function* readForHandoff(
  history: Pick<History, 'read'>,
  ref: SessionRef,
): AsyncIterable<Item | Gap> {
  const range = { first: FIRST_ITEMS, last: LAST_ITEMS };
  const { items, latest, lastRequest, total } = await history.read(ref, range);
  const count = total - items.length - latest.length;
  yield* items;
  if (lastRequest && ![...items, ...latest].some(({ id }) => id === lastRequest.id)) {
    yield lastRequest;
    yield { type: 'gap', count: count - 1 };
  } else if (count > 0) yield { type: 'gap', count };
  yield* latest;
}
