import type { Endpoint } from '../protocol/endpoint.ts';
import type { ModelReply } from '../protocol/model.ts';

/**
 * What one reply cost in US dollars, at list prices. Nothing if the server or the model is not in the bundled list.
 * With no server, as for another agent's session, the price is that of the model's maker.
 */
export async function costOf(
  { model, baseUrl }: Pick<Endpoint, 'model'> & Partial<Pick<Endpoint, 'baseUrl'>>,
  { inputTokens, cachedTokens, outputTokens }: NonNullable<ModelReply['usage']>,
): Promise<number | undefined> {
  const { calcPrice } = await import('@pydantic/genai-prices');
  const usage = {
    input_tokens: inputTokens,
    cache_read_tokens: Math.min(cachedTokens, inputTokens),
    output_tokens: outputTokens,
  };
  return calcPrice(usage, model, { providerApiUrl: baseUrl })?.total_price;
}
