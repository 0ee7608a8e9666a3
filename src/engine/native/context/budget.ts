import { COMPACT_AT } from '../../../model/tokens.ts';
/** Below this a conversation is not worth having, so it is tried even if the arithmetic says no. */
const SMALLEST_ROOM = 1000;

/** How a window is shared out, in estimated tokens. */
export interface ContextBudget {
  window: number;
  /** What a compaction leaves: the summary, the latest request quoted, and recent messages. */
  summary: number;
  quotedRequest: number;
  recent: number;
  /** How much must be added after one automatic compaction before there is another. */
  growth: number;
  /** The results of one step. */
  newestResults: number;
  /** Tool output is pruned from the first size down to the second, so most requests keep their prefix. */
  pruneAt: number;
  pruneTo: number;
  /** What the reads of changed files must add up to before they alone are worth a cache miss. */
  outdatedReads: number;
}

/** `preamble` is the size of the system prompt and tools, which is half of a small window. */
export function budgetFor(window: number, preamble: number): ContextBudget {
  const room = Math.max(window * COMPACT_AT - preamble, SMALLEST_ROOM);
  const share = (part: number, most = Infinity): number => Math.floor(Math.min(room * part, most));
  return {
    window,
    summary: share(0.2, 4000),
    quotedRequest: share(0.15),
    recent: share(0.25, 20_000),
    growth: share(0.1),
    newestResults: share(0.5),
    pruneAt: share(0.6),
    pruneTo: share(0.2),
    outdatedReads: share(0.25),
  };
}
