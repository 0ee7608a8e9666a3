import type { Spend, Total } from '../protocol/spending.ts';

const COUNTS = ['inputTokens', 'cachedTokens', 'cacheWriteTokens', 'outputTokens'] as const;

/** Adds together the rows that differ only in their amounts. */
export function merged<Row extends Spend & { day?: string }>(rows: readonly Row[]): Row[] {
  const sums = new Map<string, Row>();
  for (const row of rows) {
    const key = JSON.stringify([
      row.day,
      row.subAgent,
      row.agent,
      row.model,
      row.estimated,
      row.cost === null,
    ]);
    const sum = sums.get(key);
    if (!sum) {
      sums.set(key, { ...row });
      continue;
    }
    for (const count of COUNTS) sum[count] = (sum[count] ?? 0) + (row[count] ?? 0);
    if (sum.cost !== null) sum.cost += row.cost ?? 0;
  }
  return [...sums.values()];
}

export function totalOf(rows: readonly Spend[]): Total {
  const sum = (key: 'cost' | (typeof COUNTS)[number]): number =>
    rows.reduce((total, row) => total + (row[key] ?? 0), 0);
  const priced = rows.filter(({ cost }) => cost !== null);
  return {
    inputTokens: sum('inputTokens'),
    cachedTokens: sum('cachedTokens'),
    outputTokens: sum('outputTokens'),
    cost: priced.length > 0 ? sum('cost') : null,
    estimated: priced.some(({ estimated }) => estimated),
    partial: priced.length > 0 && priced.length < rows.length,
  };
}

/** `$1.20`, `$0.0031`. A small amount keeps two digits, so that it never reads as nothing. */
export function dollars(amount: number): string {
  const digits = amount > 0 && amount < 0.01 ? { maximumSignificantDigits: 2 } : {};
  return amount.toLocaleString('en', { style: 'currency', currency: 'USD', ...digits });
}

/** `$1.20`, `~$1.20` for an estimate, `$1.20 + unknown` if some of it has no price, or `unknown`. */
export function costText({ cost, estimated, partial }: Total): string {
  if (cost === null) return 'unknown';
  return `${estimated ? '~' : ''}${dollars(cost)}${partial ? ' + unknown' : ''}`;
}
