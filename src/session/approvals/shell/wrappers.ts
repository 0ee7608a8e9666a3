import { basename } from 'node:path';

const WRAPPERS =
  /^(builtin|busybox|command|doas|env|exec|find|flock|ionice|nice|nohup|npx|setsid|stdbuf|sudo|time|timeout|watch|xargs)$/;
const SHELLS = /^(ba|da|k|z)?sh$/;
/** How far into a wrapper's arguments its command may start. */
const MAX_OFFSET = 32;

/** The commands that these words may run. It errs towards too many, so it serves to deny and never to allow. */
export function unwrap(words: string[]): string[][] {
  const starts = WRAPPERS.test(basename(words[0] ?? '')) ? words.slice(0, MAX_OFFSET) : words.slice(0, 1);
  return starts.flatMap((program, index) => {
    const args = words.slice(index + 1);
    const name = basename(program);
    return [[name, ...args], ...(name === 'git' ? [[name, ...afterGitOptions(args)]] : [])];
  });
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

/** The script that a command hands to another shell. */
export function innerScript([program = '', ...args]: string[]): string | undefined {
  if (program === 'eval') return args.join(' ');
  const flag = SHELLS.test(program) ? args.findIndex((arg) => /^-[a-z]*c[a-z]*$/.test(arg)) : -1;
  return flag === -1 ? undefined : args.slice(flag + 1).find((arg) => !arg.startsWith('-'));
}

/** Whether allowing this program with any arguments would allow any command. */
export function runsAnything(program: string): boolean {
  const name = basename(program);
  return (
    WRAPPERS.test(name) || SHELLS.test(name) || /^(eval|node|python[\d.]*|perl|ruby|awk|sed|ssh)$/.test(name)
  );
}
