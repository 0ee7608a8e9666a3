import { basename } from 'node:path';

const WRAPPERS =
  /^(builtin|busybox|command|doas|env|exec|find|flock|ionice|nice|nohup|npx|setsid|stdbuf|sudo|time|timeout|watch|xargs)$/;
const SHELLS = /^(ba|da|k|z)?sh$/;
const SUBCOMMAND = /^[a-z][\w:-]*$/;
const TAKES_SUBCOMMAND =
  /^(git|gh|npm|pnpm|yarn|bun|deno|cargo|go|docker|kubectl|make|pip3?|uv|poetry|dotnet|brew)$/;
/** How far into a wrapper's arguments its command may start. */
const MAX_OFFSET = 32;

/** The commands that these words may run. It errs towards too many, so it serves to deny and never to allow. */
export function unwrap(words: string[]): string[][] {
  const starts = WRAPPERS.test(basename(words[0] ?? '')) ? words.slice(0, MAX_OFFSET) : words.slice(0, 1);
  return starts.flatMap((_, index) => spellings(words.slice(index)));
}

/** The commands that these words would hold if one could start at any of them. */
export function commandsAmong(words: string[]): string[][] {
  return words.flatMap((_, index) => spellings(words.slice(index, index + MAX_OFFSET)));
}

function spellings([program = '', ...args]: string[]): string[][] {
  const name = basename(program);
  return [[name, ...args], ...(name === 'git' ? [[name, ...afterGitOptions(args)]] : [])];
}

/** How many words it takes to name a command of this program: one for `ls`, three for `npm run build`. */
export function subcommandDepth([program = '', second = '']: string[]): number {
  return !TAKES_SUBCOMMAND.test(program) ? 1 : /^(run|exec|compose|pr|issue)$/.test(second) ? 3 : 2;
}

/** How many of these words name the command, and so are not its arguments. */
export function commandWords(words: string[]): number {
  const named = words.slice(0, subcommandDepth(words));
  const end = named.findIndex((word, index) => index > 0 && !SUBCOMMAND.test(word));
  return end === -1 ? named.length : end;
}

function afterGitOptions(args: string[]): string[] {
  const isValue = (index: number): boolean => /^(-[cC]|--git-dir|--work-tree)$/.test(args[index - 1] ?? '');
  return args.slice(
    Math.max(
      0,
      args.findIndex((arg, index) => !arg.startsWith('-') && !isValue(index)),
    ),
  );
}

export function isShell(program: string): boolean {
  return SHELLS.test(basename(program));
}

/** The scripts that a command hands to a shell, now or later. `input` is the text that it is given to read. */
export function innerScripts([program = '', ...args]: string[], input: string[]): string[] {
  const operands = args.filter((arg) => !arg.startsWith('-'));
  if (program === 'eval') return [args.join(' ')];
  if (program === 'trap') return operands.slice(0, -1).slice(0, 1);
  if (program === 'alias') return operands.map((arg) => arg.slice(arg.indexOf('=') + 1));
  if (program === 'watch') return operands.filter((arg) => arg.includes(' '));
  if (!SHELLS.test(program) && !/^(su|flock|script|source|\.)$/.test(program)) return [];
  const flag = args.findIndex((arg) => /^-[a-z]*c[a-z]*$/.test(arg));
  if (flag !== -1)
    return args
      .slice(flag + 1)
      .filter((arg) => !arg.startsWith('-'))
      .slice(0, 1);
  return args.includes('-s') || operands.every((arg) => arg === '/dev/stdin') ? input : [];
}

/** Whether allowing this program with any arguments would allow any command. */
export function runsAnything(program: string): boolean {
  const name = basename(program);
  return (
    WRAPPERS.test(name) || SHELLS.test(name) || /^(eval|node|python[\d.]*|perl|ruby|awk|sed|ssh)$/.test(name)
  );
}
