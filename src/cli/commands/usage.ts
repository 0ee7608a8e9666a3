import { type Grouping, type UsageReport, usageReport } from '../../index/usage/report.ts';
import { updateTotals } from '../../index/usage/totals.ts';
import { inertJson } from '../../system/text.ts';
import { EXIT } from '../options.ts';
import { refreshWithProgress, withIndex } from './local-index.ts';
import { parseSince } from './since.ts';

export interface UsageOptions {
  by: Grouping;
  since?: string;
  refresh: boolean;
  json?: boolean;
}

export async function usage({ by, since, refresh, json }: UsageOptions): Promise<number> {
  const from = since === undefined ? undefined : parseSince(since);
  return withIndex(async ({ db, paths }) => {
    if (refresh) await refreshWithProgress({ db, paths });
    await updateTotals(db);
    const report = usageReport(db, by, from);
    if (json) process.stdout.write(reportAsJson(report, by));
    else if (report.rows.length > 0) {
      const { usageChart } = await import('./usage-chart.ts');
      const { isTTY, columns } = process.stdout;
      const styled = isTTY && process.stdout.hasColors();
      process.stdout.write(
        await usageChart(report, { by, home: paths.home, columns: columns || 80, styled }),
      );
    } else {
      const advice = refresh ? '' : ' Leave out --no-refresh to look for new sessions.';
      process.stderr.write(`No usage found${since === undefined ? '' : ' in that time'}.${advice}\n`);
    }
    return EXIT.done;
  });
}

function reportAsJson({ total, rows }: UsageReport, by: Grouping): string {
  return `${inertJson({ total, rows: rows.map(({ name, ...sum }) => ({ [by]: name, ...sum })) }, 2)}\n`;
}
