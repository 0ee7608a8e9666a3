import { z } from 'zod';
import { type Usage, usageSchema } from '../protocol/event.ts';
import { type DailySpend, dailySpendSchema, type Spend, type Tokens } from '../protocol/spending.ts';
import { readStored } from './stored-json.ts';

/** The slot of what a session used itself, without its sub-agents. A fork starts with none. */
export const SPENDING_SLOT = 'spending';
export const spendingSchema = z.array(dailySpendSchema);

/** The local day, as `2026-01-31`. */
export function dayOf(at: number): string {
  return new Date(at - new Date(at).getTimezoneOffset() * 60_000).toISOString().slice(0, 10);
}

/** Earlier versions stored only the `usage` slot's totals, which name no model and so have no price. */
export function earlierSpending(agent: string, usage: Usage | undefined): Spend[] {
  if (!usage || usage.inputTokens + usage.outputTokens === 0) return [];
  const tokens: Tokens = {
    inputTokens: usage.inputTokens,
    cachedTokens: usage.cachedTokens,
    outputTokens: usage.outputTokens,
  };
  return [{ agent, ...tokens, cost: null, estimated: false }];
}

/** A session's own use, from the stored text of its `spending` and `usage` slots. */
export function storedSpending(session: {
  agent: string;
  updatedAt: number;
  spending?: string;
  usage?: string;
}): DailySpend[] {
  const { agent, updatedAt, spending, usage } = session;
  if (spending) return readStored(spendingSchema, spending) ?? [];
  const earlier = earlierSpending(agent, usage ? readStored(usageSchema, usage) : undefined);
  return earlier.map((spend) => ({ ...spend, day: dayOf(updatedAt) }));
}
