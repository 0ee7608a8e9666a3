import type { Database } from 'better-sqlite3';
import { PERIOD_MS } from './totals.ts';

const GROUPINGS = {
  day: `date(at / 1000, 'unixepoch', 'localtime')`,
  agent: 'agent',
  model: 'model',
  workspace: '(SELECT workspace FROM sessions WHERE key = session)',
};
export type Grouping = keyof typeof GROUPINGS;

export interface UsageSum {
  /** All of the input, cached or not. */
  inputTokens: number;
  cachedTokens: number;
  outputTokens: number;
  /** In US dollars, or null if the price of any part is unknown. */
  cost: number | null;
  /** The cost of the parts that have a price, or null if none has. */
  knownCost: number | null;
  /** Some of the cost comes from list prices. */
  estimated: boolean;
}

export interface UsageRow extends UsageSum {
  /** The day, agent, model or workspace, or null if the transcript does not say. */
  name: string | null;
}

export interface UsageReport {
  total: UsageSum;
  rows: UsageRow[];
}

/** Days come in order, and anything else with the most tokens first. Call `updateTotals` before it. */
export function usageReport(db: Database, by: Grouping, since = 0): UsageReport {
  const rows = db
    .prepare<[number], Omit<UsageRow, 'estimated'> & { estimated: number }>(
      `SELECT nullif(${GROUPINGS[by]}, '') AS name,
         sum(input) AS inputTokens, sum(cached) AS cachedTokens, sum(output) AS outputTokens,
         iif(count(cost) = count(*), sum(cost), NULL) AS cost, sum(cost) AS knownCost, max(estimated) AS estimated
       FROM usage_totals WHERE at > ? GROUP BY name
       ORDER BY ${by === 'day' ? '' : 'inputTokens + outputTokens DESC,'} name`,
    )
    .all(since - PERIOD_MS)
    .map((row) => ({ ...row, estimated: row.estimated === 1 }));
  return { total: sumOf(rows), rows };
}

function sumOf(rows: UsageSum[]): UsageSum {
  const sum = (field: Exclude<keyof UsageSum, 'estimated'>): number =>
    rows.reduce((total, row) => total + (row[field] ?? 0), 0);
  const knownCost = rows.length > 0 && rows.every((row) => row.knownCost === null) ? null : sum('knownCost');
  return {
    inputTokens: sum('inputTokens'),
    cachedTokens: sum('cachedTokens'),
    outputTokens: sum('outputTokens'),
    cost: rows.some((row) => row.cost === null) ? null : knownCost,
    knownCost,
    estimated: rows.some((row) => row.estimated),
  };
}
