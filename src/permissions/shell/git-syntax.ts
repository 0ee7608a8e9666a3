import { type ReadOnlyCall, parseReadOnly, type ProgramSyntax } from './flags.ts';

const HISTORY: ProgramSyntax = {
  short: 'bipsuwzMRUn:S:G:0123456789',
  long: `stat numstat shortstat summary name-only name-status patch no-patch cached staged unified color no-color
    word-diff diff-filter check quiet exit-code merge-base ignore-all-space no-ext-diff no-textconv no-renames
    oneline graph decorate no-decorate all branches tags remotes pretty format date abbrev-commit reverse follow
    first-parent merges no-merges left-right count max-count= skip= since= until= after= before= author= grep=`,
};

const SYNTAXES: Record<string, ProgramSyntax> = {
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

const PATCH = /^(p|u|U|patch|unified|word-diff|check)$/;
const NO_PATCH = /^(s|no-patch|quiet|(num|short)?stat|summary|name-only|name-status)$/;

export interface GitRead extends ReadOnlyCall {
  folder: string;
  /** The operands after `--`, if there is one. Only these are sure to be paths. */
  pathspecs?: string[];
  /** Whether it prints changed lines, which it takes from the whole repository unless it is given paths. */
  showsChanges: boolean;
}

/** What `git` reads with these arguments, and in which folder, if it does nothing else. */
export function parseGitRead(args: string[]): GitRead | undefined {
  const plain = args[0] === '--no-pager' ? args.slice(1) : args;
  const [folder = '.', command = '', ...rest] = plain[0] === '-C' ? plain.slice(1) : ['.', ...plain];
  const syntax = Object.hasOwn(SYNTAXES, command) ? SYNTAXES[command] : undefined;
  const reading = syntax && parseReadOnly(syntax, rest);
  if (!reading) return undefined;
  const has = (flag: RegExp): boolean => reading.flags?.some((each) => flag.test(each)) ?? false;
  const showsChanges =
    syntax === HISTORY
      ? has(PATCH) || (/^(diff|show)$/.test(command) && !has(NO_PATCH))
      : command === 'status' && has(/^v$/);
  const pathspecs = rest.includes('--') ? rest.slice(rest.indexOf('--') + 1) : undefined;
  return { ...reading, folder, pathspecs, showsChanges };
}
