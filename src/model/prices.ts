import type { Tokens } from '../protocol/spending.ts';

export interface PricedUse extends Tokens {
  /** Of `cacheWriteTokens`, those that are kept for an hour, which cost more. */
  longCacheWriteTokens?: number;
}

/**
 * What one request cost in US dollars, at list prices. Nothing if the bundled list has no price for it.
 * With no server, as for another agent's session, the price is that of the model's maker. Price each request by
 * itself: some models charge more for a long one, so a sum of requests would come out too dear.
 */
export type PriceList = (
  request: { model: string; baseUrl?: string; at?: number },
  use: PricedUse,
) => number | undefined;

/** Models that nobody can run at home. An unlisted server that has one is a gateway to its maker. */
const CLOSED_MODEL = /(?:^|\/)((?:claude-|gpt-\d|o\d|gemini-|grok-)[^/]*)$/;

/** Spares a session on a local model the loading of the list. */
export function mayHavePrice({ model, baseUrl }: { model: string; baseUrl: string }): boolean {
  return baseUrl.startsWith('https:') || CLOSED_MODEL.test(model);
}

export async function loadPrices(): Promise<PriceList> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  return ({ model, baseUrl, at }, use) => {
    // The library throws if the parts of the input exceed the whole, and servers do miscount.
    const read = Math.min(use.cachedTokens, use.inputTokens);
    const written = Math.min(use.cacheWriteTokens ?? 0, use.inputTokens - read);
    const usage = {
      input_tokens: use.inputTokens,
      cache_read_tokens: read,
      cache_write_tokens: written,
      cache_write_1h_tokens: Math.min(use.longCacheWriteTokens ?? 0, written),
      output_tokens: use.outputTokens,
    };
    if (!Object.values(usage).every((count) => Number.isFinite(count) && count >= 0)) return undefined;
    // Claude Code marks the long window as `claude-sonnet-4-5[1m]`.
    const name = model.replace(/\[\w+\]$/, '');
    const timestamp = at === undefined ? undefined : new Date(at);
    const closed = CLOSED_MODEL.exec(name)?.[1];
    const price =
      calcPrice(usage, name, { providerApiUrl: baseUrl, timestamp }) ??
      (closed === undefined ? undefined : calcPrice(usage, closed, { timestamp }));
    return price?.total_price;
  };
}
