import type { Database } from 'better-sqlite3';
import { PERIOD_MS } from './totals.ts';

export type Grouping = 'day' | 'agent' | 'model' | 'workspace';

const SUMS = `sum(input) AS inputTokens, sum(cached) AS cachedTokens, sum(output) AS outputTokens,
  sum(cost) AS cost, max(estimated) AS estimated, count(cost) NOT IN (0, count(*)) AS partial`;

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

type StoredRow = Omit<UsageRow, Flag> & Record<Flag, number>;

/** Days come in order, and anything else with the most tokens first. Call `updateTotals` before it. */
export function usageReport(db: Database, by: Grouping, since = 0): UsageReport {
  const from = Math.floor(since / PERIOD_MS) * PERIOD_MS;
  const read = db.transaction(() => (by === 'day' ? sumsByDay(db, from) : sumsBy(db, by, from)));
  const rows = read().map((row) => ({ ...row, estimated: row.estimated === 1, partial: row.partial === 1 }));
  return { total: sumOf(rows), rows };
}

function sumsBy(db: Database, column: Exclude<Grouping, 'day'>, from: number): StoredRow[] {
  const sql = `
    SELECT nullif(${column}, '') AS name, ${SUMS} FROM usage_totals INDEXED BY usage_by_${column}
    WHERE at >= ? GROUP BY ${column} ORDER BY inputTokens + outputTokens DESC, name`;
  return db.prepare<[number], StoredRow>(sql).all(from);
}

/** A local day at a time, since finding the day of every row takes several times as long. */
function sumsByDay(db: Database, from: number): StoredRow[] {
  const next = db
    .prepare<[number], number>('SELECT at FROM usage_totals WHERE at >= ? ORDER BY at LIMIT 1')
    .pluck();
  const day = db.prepare<[{ start: number; end: number }], StoredRow>(
    `SELECT date(@start / 1000, 'unixepoch', 'localtime') AS name, ${SUMS}
     FROM usage_totals WHERE at >= @start AND at < @end`,
  );
  const rows: StoredRow[] = [];
  for (let start = next.get(from); start !== undefined;) {
    const end = new Date(start).setHours(24, 0, 0, 0);
    rows.push(...day.all({ start, end }));
    start = next.get(end);
  }
  return rows;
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
