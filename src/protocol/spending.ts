import { z } from 'zod';

const tokensSchema = z.object({
  /** All of the input, with what was read from the cache and what was written to it. */
  inputTokens: z.number(),
  cachedTokens: z.number(),
  cacheWriteTokens: z.number().optional(),
  outputTokens: z.number(),
});
export type Tokens = z.infer<typeof tokensSchema>;

/** What one agent used of one model. Uses that were priced in different ways are kept apart. */
export const spendSchema = tokensSchema.extend({
  agent: z.string(),
  model: z.string().optional(),
  /** In US dollars, or null if the price is unknown. */
  cost: z.number().nullable(),
  /** The cost comes from list prices, and not from the agent. */
  estimated: z.boolean(),
});
export type Spend = z.infer<typeof spendSchema>;

/** `day` is local, as `2026-01-31`. */
export const dailySpendSchema = spendSchema.extend({ day: z.string() });
export type DailySpend = z.infer<typeof dailySpendSchema>;
