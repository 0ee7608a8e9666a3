import { updateTotals } from '../../index/usage/totals.ts';
import { plural, inertJson } from '../../system/text.ts';
import { EXIT } from '../options.ts';
import { refreshWithProgress, withIndex } from './local-index.ts';

export async function index({ json }: { json?: boolean }): Promise<number> {
  const report = await withIndex(async (local) => {
    const refreshed = await refreshWithProgress(local);
    await updateTotals(local.db);
    return refreshed;
  });
  const { sessions, updated, problems } = report;
  const facts = [
    `${plural(sessions, 'session')} in the index`,
    updated ? `${updated} read just now` : 'nothing new',
  ];
  if (problems.length > 0) facts.push(plural(problems.length, 'problem'));
  process.stdout.write(`${json ? inertJson(report, 2) : `${facts.join(', ')}.`}\n`);
  return EXIT.done;
}
