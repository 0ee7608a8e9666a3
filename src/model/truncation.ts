import type { ModelRequest } from '../protocol/model.ts';
import type { Item } from '../protocol/transcript.ts';
import { estimateRequestTokens } from './tokens.ts';

/** No server loads a model with less, so a shorter request was not cut, whatever count comes back. */
const SMALLEST_WINDOW = 2048;
/** A request that grew by this much must be counted as larger. */
const CLEAR_GROWTH = 500;

/** The size of one request: baton's estimate, and the server's count. */
export interface TokenCount {
  sent: number;
  read: number;
}

/** Leaves out earlier reasoning and images, which a server may rightly count as little or nothing. */
export function tokenCountOf(request: ModelRequest, read: number): TokenCount {
  const items = request.items.map((item): Item => {
    if (item.type === 'assistant' && item.replay) return { ...item, replay: undefined };
    return 'images' in item && item.images ? { ...item, images: undefined } : item;
  });
  return { sent: estimateRequestTokens({ ...request, items }), read };
}

/** Ollama and LM Studio drop part of a request that does not fit, and show it only in their count. */
export function wasTruncated(
  now: TokenCount,
  before: TokenCount | undefined,
  window: number | undefined,
): boolean {
  const { sent, read } = now;
  if (sent >= SMALLEST_WINDOW * 2 && read <= sent / 2) return true;
  if (read < SMALLEST_WINDOW * 0.9) return false;
  if (window) return read <= window && (read >= window - 1 || sent > window * 1.25);
  // The estimate can be a fifth too high for plain prose.
  if (sent < read * 1.2) return false;
  if (!before) return looksLikeWindow(read);
  const growth = sent - before.sent;
  return growth >= CLEAR_GROWTH && read - before.read < growth / 10;
}

/** All there is to go by in a process's first request: a count that is round, or just under a power of two. */
function looksLikeWindow(count: number): boolean {
  return count % 1024 === 0 || count % 1000 === 0 || count > 2 ** Math.ceil(Math.log2(count)) * 0.97;
}
