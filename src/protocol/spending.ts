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
  /** The handle of the sub-agent or team member that used it, itself or through its own sub-agents. */
  subAgent: z.string().optional(),
  /** In US dollars, or null if the price is unknown. */
  cost: z.number().nullable(),
  /** The cost comes from list prices, and not from the agent. */
  estimated: z.boolean(),
});
export type Spend = z.infer<typeof spendSchema>;

export const totalSchema = tokensSchema.extend({
  /** Of the part that has a price, or null if none has. */
  cost: z.number().nullable(),
  estimated: z.boolean(),
  /** Some of it has a price and some has none. */
  partial: z.boolean(),
});
export type Total = z.infer<typeof totalSchema>;

/** `day` is local, as `2026-01-31`. */
export const dailySpendSchema = spendSchema.extend({ day: z.string() });
export type DailySpend = z.infer<typeof dailySpendSchema>;
