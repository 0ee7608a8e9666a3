import type { Item } from '../../../protocol/transcript.ts';
import { tokensOf } from '../../../model/tokens.ts';

const RECENT_ITEMS = 8;

export interface HistorySplit {
  older: Item[];
  recent: Item[];
}

/**
 * Divides a conversation into what is to be summarised and what stays, or finds nothing to summarise.
 * What the model has yet to read always stays, unless the server has refused it (`overflowed`):
 * then only the last of it does, or one oversized message would block the session for good.
 */
export function split(
  items: readonly Item[],
  recentTokens: number,
  overflowed = false,
): HistorySplit | undefined {
  const cuts = possibleCuts(items);
  const unread = firstUnread(items);
  const fitting = cuts.find(
    (at) => at < unread && items.length - at <= RECENT_ITEMS && tokensOf(items.slice(at)) <= recentTokens,
  );
  const summarised = items[0]?.type === 'summary' ? 1 : 0;
  const cut = [fitting, unread, overflowed ? cuts.at(-1) : undefined].find((at = 0) => at > summarised);
  return cut === undefined ? undefined : { older: items.slice(0, cut), recent: items.slice(cut) };
}

/** The positions that do not lie between a call and its result. */
function possibleCuts(items: readonly Item[]): number[] {
  const cuts: number[] = [];
  let resultFollows = false;
  for (let at = items.length - 1; at >= 0; at--) {
    const type = items[at]?.type;
    if (type === 'tool' || type === 'assistant') resultFollows = type === 'tool';
    if (!resultFollows) cuts.push(at);
  }
  return cuts.toReversed();
}

/** Unread results count together with the reply that called for them. */
function firstUnread(items: readonly Item[]): number {
  const at = items.findLastIndex((item) => item.type === 'assistant');
  const reply = items[at];
  return reply?.type === 'assistant' && reply.calls.length > 0 ? at : at + 1;
}
