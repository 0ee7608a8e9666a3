import type { PricedUse } from '../../model/prices.ts';
import { type Fields, fieldsOf, stringOf, timeOf } from '../../system/fields.ts';
import { countOf, recordedCost } from './counts.ts';
import type { CountUsage } from './reader.ts';

/** By model, the dollars that Claude Code charged for a plain input token. */
export type Rates = Record<string, number>;

const RATE_TOLERANCE = 0.001;

/** A reply is stored as a line for each of its blocks, and all of them carry its id and its usage so far. */
export function countRequest(line: Fields, rates: Rates, fallbackTime: number, count: CountUsage): void {
  // Some versions also copy a sub-agent's lines into its parent's file, as progress.
  const record = line.type === 'progress' ? fieldsOf(fieldsOf(line.data).message) : line;
  const message = fieldsOf(record.message);
  const id = stringOf(message.id) ?? stringOf(record.uuid);
  if (record.type !== 'assistant' || !message.usage || !id) return;
  const usage = fieldsOf(message.usage);
  const model = stringOf(message.model);
  const tokens = tokensOf(
    usage.input_tokens,
    usage.cache_read_input_tokens,
    usage.cache_creation_input_tokens,
    fieldsOf(usage.cache_creation).ephemeral_1h_input_tokens,
    usage.output_tokens,
  );
  const rate = recordedCost(rates[model ?? '']);
  const cost = recordedCost(record.costUSD) ?? (rate && rate * weightOf(tokens));
  count({ id, at: timeOf(record.timestamp) ?? fallbackTime, model, ...tokens, cost });
}

/**
 * On leaving, Claude Code records a running cost for each model. It takes in sub-agents and all that a fork inherits,
 * so it cannot be added up. As a rate, it gives each request its share.
 */
export function noteRates(record: Fields, rates: Rates): void {
  if (record.type !== 'cost-state' || record.hasUnknownModelCost === true) return;
  for (const [model, value] of Object.entries(fieldsOf(record.modelUsage))) {
    const used = fieldsOf(value);
    const tokens = tokensOf(
      used.inputTokens,
      used.cacheReadInputTokens,
      used.cacheCreationInputTokens,
      used.cacheCreationEphemeral1hInputTokens,
      used.outputTokens,
    );
    const rate = recordedCost(Number(used.costUSD) / weightOf(tokens));
    // Replies name the model without the mark of a long window, as in `[1m]`.
    if (rate) rates[model.replace(/\[\w+\]$/, '')] = rate;
  }
}

/** Whether the requests that were counted at the `earlier` rates can stand. */
export function sameRates(earlier: Rates, later: Rates): boolean {
  return Object.entries(later).every(
    ([model, rate]) => Math.abs((earlier[model] ?? 0) / rate - 1) < RATE_TOLERANCE,
  );
}

function tokensOf(
  plain: unknown,
  read: unknown,
  written: unknown,
  long: unknown,
  output: unknown,
): Required<PricedUse> {
  return {
    inputTokens: countOf(plain) + countOf(read) + countOf(written),
    cachedTokens: countOf(read),
    cacheWriteTokens: countOf(written),
    longCacheWriteTokens: countOf(long),
    outputTokens: countOf(output),
  };
}

/** In plain input tokens, by the proportions of Anthropic's prices. */
function weightOf(tokens: Required<PricedUse>): number {
  const { inputTokens, cachedTokens, cacheWriteTokens, longCacheWriteTokens, outputTokens } = tokens;
  const plain = inputTokens - cachedTokens - cacheWriteTokens;
  const short = cacheWriteTokens - longCacheWriteTokens;
  return plain + 0.1 * cachedTokens + 1.25 * short + 2 * longCacheWriteTokens + 5 * outputTokens;
}
