import { type ReadOnlyCall, parseReadOnly, type ProgramSyntax } from './flags.ts';

const DIGITS = '0123456789';
const SEARCH = `regexp= ignore-case invert-match word-regexp line-regexp count line-number with-filename
  no-filename files-with-matches files-without-match only-matching quiet fixed-strings max-count= context=
  after-context= before-context= color null text no-messages`;
const GREP: ProgramSyntax = {
  short: `EFGPHhIiLlnoqrsvwxcabzZe:m:A:B:C:${DIGITS}`,
  long: `${SEARCH} recursive extended-regexp perl-regexp include= exclude= exclude-dir= binary-files=`,
  operands: 'pattern',
  sweeps: ['r', 'recursive'],
};
const ENDS: ProgramSyntax = { short: `qvn:c:${DIGITS}`, long: 'lines= bytes= quiet' };

/** Left out on purpose: flags that write, run a program, take a file of names, or follow links while descending. */
const SYNTAXES: Record<string, ProgramSyntax> = {
  basename: { short: 'as:', operands: 'text' },
  cat: { short: 'AbeEnstTuv', long: 'number show-all' },
  cmp: { short: 'bls' },
  comm: { short: '123' },
  cut: { short: 'sb:c:d:f:', long: 'delimiter= fields= characters= complement' },
  date: { short: 'uRI', long: 'utc iso-8601', maxOperands: 0 },
  df: { short: 'hHikPT' },
  diff: { short: 'abBiqsuwyU:', long: 'brief unified color' },
  dirname: { operands: 'text' },
  du: { short: 'achkmsxd:', long: 'max-depth= summarize human-readable exclude=' },
  egrep: GREP,
  false: {},
  fgrep: GREP,
  file: { short: 'bi', long: 'brief mime mime-type' },
  grep: GREP,
  head: ENDS,
  id: { short: 'gGnu', operands: 'text' },
  ls: {
    short: '1aAcCdFghiklmnoprRsStuUvxX',
    long: 'all almost-all color human-readable group-directories-first',
  },
  md5sum: {},
  nl: { short: 'b:n:s:v:w:' },
  pwd: { short: 'LP' },
  readlink: { short: 'efmn' },
  realpath: { short: 'ems' },
  rg: {
    short: 'FHINPSUacilnopqsuvwx0e:g:m:t:A:B:C:M:T:',
    long: `${SEARCH} files hidden no-ignore glob= iglob= type= type-not= smart-case case-sensitive multiline
      heading no-heading no-line-number column json stats sort= max-depth= max-columns= pcre2 count-matches`,
    operands: 'pattern',
    sweeps: true,
  },
  sha256sum: {},
  sort: { short: 'bdfghnrsuVk:t:', long: 'reverse unique numeric-sort key=' },
  stat: { short: 'Ltc:', long: 'format=' },
  tac: {},
  tail: ENDS,
  tr: { short: 'cds', operands: 'text' },
  tree: { short: 'adfFhisCL:I:P:', long: 'dirsfirst gitignore noreport' },
  true: {},
  uname: { short: 'amnoprsv' },
  // A second operand is the file that it writes.
  uniq: { short: 'cdiu', long: 'count', maxOperands: 1 },
  wc: { short: 'clmwL', long: 'lines words bytes chars' },
  which: { short: 'a' },
  whoami: {},
};

const NOTHING: ReadOnlyCall = { files: [], sweeps: false };
const FIND_ALONE = /^([!(),]|-(a|and|o|or|not|print0?|prune|empty|depth|ls|quit|xdev|readable|executable))$/;
const FIND_VALUED =
  /^-(i?name|i?path|i?regex|regextype|type|(max|min)depth|size|[acm](time|min)|perm|user|printf)$/;
const SED_PRINT = /^((\d+|\$)(,(\+?\d+|\$))?p;?)+$/;

/** Programs whose arguments are a language of their own. */
const GRAMMARS: Record<string, (args: string[]) => ReadOnlyCall | undefined> = {
  echo: () => NOTHING,
  // `-v` and `%n` assign to variables.
  printf: ([format = '']) => (/^-|%(?![-\d.]*[sdf])/.test(format) ? undefined : NOTHING),
  sed: ([flag, script = '', ...files]) =>
    flag === '-n' && SED_PRINT.test(script) ? parseReadOnly({}, files) : undefined,
  find(args) {
    const rest = [...args];
    const first = rest.findIndex((arg) => /^(-|[!(]$)/.test(arg));
    const files = rest.splice(0, first === -1 ? rest.length : first);
    for (let arg; (arg = rest.shift()) !== undefined;) {
      if (FIND_VALUED.test(arg)) rest.shift();
      else if (!FIND_ALONE.test(arg)) return undefined;
    }
    return { files, sweeps: false };
  },
};

/** What a program reads, if reading is known to be all that it does. */
export function parseProgramRead([program = '', ...args]: string[]): ReadOnlyCall | undefined {
  const syntax = Object.hasOwn(SYNTAXES, program) ? SYNTAXES[program] : undefined;
  const reading = Object.hasOwn(GRAMMARS, program)
    ? GRAMMARS[program]?.(args)
    : syntax && parseReadOnly(syntax, args);
  const readsHere = reading?.files.length === 0 && (reading.sweeps || /^(ls|du|tree|find)$/.test(program));
  return readsHere ? { ...reading, files: ['.'] } : reading;
}
