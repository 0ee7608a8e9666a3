// Indexes and searches a generated history. Usage: npm run bench:index [-- SESSIONS... --short --keep FOLDER --only SECTION]

import { existsSync, mkdtempSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { locatePaths, type Paths } from '../src/config/paths.ts';
import { openIndex } from '../src/index/schema.ts';
import { Searcher } from '../src/index/search/searcher.ts';
import { FIRST_HITS } from '../src/tui/panels/finder/state.ts';
import { indexBare } from './index/bare.ts';
import { Prose, SHORT, TYPICAL, writeHistory } from './index/history.ts';
import { type Cost, percentile, runNode, timed } from './index/measure.ts';
import { finderQueries } from './index/queries.ts';

const BATON = fileURLToPath(new URL('../bin/baton.js', import.meta.url));
const RUNS = 11;
const SECTIONS = ['first', 'commands', 'find', 'finder'];

const { values: options, positionals } = parseArgs({
  allowPositionals: true,
  options: { short: { type: 'boolean' }, keep: { type: 'string' }, only: { type: 'string', multiple: true } },
});
const sizes = positionals.length > 0 ? positionals.map(Number) : [1000, 10_000];
const sections = options.only ?? SECTIONS;
if (
  !sizes.every((size) => Number.isInteger(size) && size >= 100) ||
  !sections.every((name) => SECTIONS.includes(name))
) {
  console.error(
    `Usage: npm run bench:index [-- SESSIONS... --short --keep FOLDER --only ${SECTIONS.join('|')}]\n` +
      'Each size is 100 or more, and 10,000 need 1.5 GB of disk, or a tenth of that with --short. --keep saves the history and its index for the next run.',
  );
  process.exit(2);
}

function report(what: string, { wall, cpu }: Cost, baseline?: Cost): void {
  const ratio = (kind: keyof Cost, ms: number): string =>
    baseline ? ` (${(ms / baseline[kind]).toFixed(1)}x)` : '';
  console.log(
    `  ${what.padEnd(36)}${wall.toFixed(0)} ms${ratio('wall', wall)}, CPU ${cpu.toFixed(0)} ms${ratio('cpu', cpu)}`,
  );
}

function measureFirstIndex(home: string, indexFile: string): void {
  for (const file of [indexFile, join(home, 'bare.db')])
    for (const suffix of ['', '-wal', '-shm']) rmSync(file + suffix, { force: true });
  const bare = timed(() => indexBare(home));
  report('bare index', bare);
  const first = runNode([BATON, 'index'], home);
  report('first index', first, bare);
  console.log(
    `  ${first.peakMb.toFixed(0)} MB of memory, ${(statSync(indexFile).size / 2 ** 20).toFixed(0)} MB on disk`,
  );
}

function median(home: string, ...args: string[]): Cost {
  return percentile(
    Array.from({ length: RUNS }, () => runNode(args, home)),
    0.5,
  );
}

function measureCommands(home: string): void {
  report('baton index, nothing changed', median(home, BATON, 'index'));
  const node = median(home, '-e', '0');
  for (const flags of ['--no-refresh', '--no-refresh --by workspace', '--by day'])
    report(`usage ${flags}`, median(home, BATON, 'usage', ...flags.split(' ')), node);
}

function measureFind(home: string): void {
  const node = median(home, '-e', '0');
  report('node -e 0', node);
  for (const text of ['needle7x', 'the', 'test error'])
    report(`find --no-refresh ${text}`, median(home, BATON, 'find', '--no-refresh', text), node);
}

function measureFinder(paths: Paths, prose: Prose): void {
  const db = openIndex(paths.indexDb);
  const searcher = new Searcher(db, paths);
  const search = (text: string): unknown[] => searcher.search({ text, asYouType: true, limit: FIRST_HITS });
  if (search('needle7x').length !== 1) throw new Error('The index does not hold the history.');
  const all = Object.entries(finderQueries(prose)).flatMap(([kind, texts]) => {
    const costs = texts.map((text) => timed(() => search(text)));
    report(`finder p95, ${kind}`, percentile(costs, 0.95));
    return costs;
  });
  report('finder median, all', percentile(all, 0.5));
  report('finder p95, all', percentile(all, 0.95));
  db.close();
}

for (const size of sizes) {
  const home = options.keep
    ? resolve(options.keep, options.short ? `${size}-short` : String(size))
    : mkdtempSync(join(tmpdir(), 'baton-bench-'));
  try {
    console.log(`${size} sessions`);
    const paths = locatePaths({ HOME: home });
    const finished = join(home, 'history-written');
    if (!existsSync(finished)) {
      writeHistory(home, size, options.short ? SHORT : TYPICAL, new Prose());
      writeFileSync(finished, '');
    }
    if (sections.includes('first')) measureFirstIndex(home, paths.indexDb);
    else runNode([BATON, 'index'], home);
    if (sections.includes('commands')) measureCommands(home);
    if (sections.includes('find')) measureFind(home);
    if (sections.includes('finder')) measureFinder(paths, new Prose());
  } finally {
    if (!options.keep) rmSync(home, { recursive: true, force: true });
  }
}
