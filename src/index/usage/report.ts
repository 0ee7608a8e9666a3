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
  /** In US dollars, or null if no part has a known price. */
  cost: number | null;
  /** Some of the cost comes from list prices. */
  estimated: boolean;
  /** The cost leaves out some use whose price is unknown. */
  partial: boolean;
}

type Flag = 'estimated' | 'partial';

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
    .prepare<[number], Omit<UsageRow, Flag> & Record<Flag, number>>(
      `SELECT nullif(${GROUPINGS[by]}, '') AS name,
         sum(input) AS inputTokens, sum(cached) AS cachedTokens, sum(output) AS outputTokens,
         sum(cost) AS cost, max(estimated) AS estimated, count(cost) NOT IN (0, count(*)) AS partial
       FROM usage_totals WHERE at > ? GROUP BY name
       ORDER BY ${by === 'day' ? '' : 'inputTokens + outputTokens DESC,'} name`,
    )
    .all(since - PERIOD_MS)
    .map((row) => ({ ...row, estimated: row.estimated === 1, partial: row.partial === 1 }));
  return { total: sumOf(rows), rows };
}

function sumOf(rows: UsageSum[]): UsageSum {
  const sum = (field: Exclude<keyof UsageSum, Flag>): number =>
    rows.reduce((total, row) => total + (row[field] ?? 0), 0);
  const cost = rows.length > 0 && rows.every((row) => row.cost === null) ? null : sum('cost');
  return {
    inputTokens: sum('inputTokens'),
    cachedTokens: sum('cachedTokens'),
    outputTokens: sum('outputTokens'),
    cost,
    estimated: rows.some((row) => row.estimated),
    partial: cost !== null && rows.some((row) => row.partial || row.cost === null),
  };
}
