import { type Reading, readingOf, type Usage } from './flags.ts';

const HISTORY: Usage = {
  short: 'bipsuwzMRUn:S:G:0123456789',
  long: `stat numstat shortstat summary name-only name-status patch no-patch cached staged unified color no-color
    word-diff diff-filter check quiet exit-code merge-base ignore-all-space no-ext-diff no-textconv no-renames
    oneline graph decorate no-decorate all branches tags remotes pretty format date abbrev-commit reverse follow
    first-parent merges no-merges left-right count max-count= skip= since= until= after= before= author= grep=`,
};

const USAGES: Record<string, Usage> = {
  blame: { short: 'elswL:', long: 'porcelain line-porcelain date' },
  branch: {
    short: 'arv',
    long: 'all remotes verbose list show-current merged no-merged sort=',
    maxOperands: 0,
  },
  diff: HISTORY,
  grep: { short: 'EFIPchilnvwe:A:B:C:', long: 'cached line-number', operands: 'pattern', sweeps: true },
  log: HISTORY,
  'ls-files': { short: 'cdmostz', long: 'cached deleted modified others stage exclude-standard' },
  'ls-tree': { short: 'dlrtz', long: 'name-only' },
  'merge-base': { long: 'is-ancestor' },
  remote: { short: 'v', long: 'verbose', maxOperands: 0 },
  'rev-list': HISTORY,
  'rev-parse': { short: 'q', long: 'abbrev-ref short verify show-toplevel git-dir is-inside-work-tree' },
  show: HISTORY,
  status: { short: 'bsuvz', long: 'short branch porcelain untracked-files ignored' },
  tag: { short: 'l', long: 'list sort=', maxOperands: 0 },
};

/** What `git` reads with these arguments, and in which folder, if it does nothing else. */
export function gitReading(args: string[]): (Reading & { folder: string }) | undefined {
  const plain = args[0] === '--no-pager' ? args.slice(1) : args;
  const [folder = '.', command = '', ...rest] = plain[0] === '-C' ? plain.slice(1) : ['.', ...plain];
  const usage = Object.hasOwn(USAGES, command) ? USAGES[command] : undefined;
  const reading = usage && readingOf(usage, rest);
  if (!reading) return undefined;
  // `HEAD:.env` shows a file too.
  const files = reading.files.flatMap((file) => [file, ...(/^[^:]*:(.+)$/.exec(file)?.slice(1) ?? [])]);
  return { ...reading, files, folder };
}
