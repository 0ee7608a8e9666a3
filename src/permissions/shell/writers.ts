import { basename } from 'node:path';

const CHANGES_OPERANDS = /^(rm|rmdir|unlink|shred|mv|tee|touch|truncate|mkdir|chmod|chown|chgrp|ln)$/;
const COPIES = /^(cp|install|rsync)$/;
const IN_PLACE = /^(-[aElnprsuwz0]*i|--in-place)/;

/** The files that a command is known to change. A program that is missing here is asked about: see `Mentions`. */
export function filesChanged([program = '', ...args]: string[]): string[] {
  const operands = args.filter((arg) => !arg.startsWith('-'));
  if (CHANGES_OPERANDS.test(program)) return operands;
  if (COPIES.test(program)) {
    const to = /^(cp|install)$/.test(program) ? valuesOf(args, 't', 'target-directory') : [];
    const folders = to.length > 0 ? to : operands.splice(-1);
    return folders.flatMap((folder) => [folder, ...operands.map((file) => `${folder}/${basename(file)}`)]);
  }
  if (/^(g?sed|perl|ruby)$/.test(program)) {
    if (!args.some((arg) => IN_PLACE.test(arg))) return [];
    const scripts = args.filter((_, index) => /^-[a-z]*[ef]$/.test(args[index - 1] ?? ''));
    return scripts.length > 0 ? operands.filter((each) => !scripts.includes(each)) : operands.slice(1);
  }
  if (/^(sort|shuf|curl)$/.test(program)) return valuesOf(args, 'o', 'output');
  if (program === 'dd') return args.flatMap((arg) => /^of=(.+)/s.exec(arg)?.[1] ?? []);
  return program === 'git' && /^(rm|mv)$/.test(args[0] ?? '') ? operands.slice(1) : [];
}

/** Whether `filesChanged` is all that a command changes, and it runs none of its arguments. */
export function isPlainWriter([program = '', ...args]: string[]): boolean {
  // With options, `cp` can make links and backups, and its last word may not be where it writes.
  if (program === 'cp') return args.every((arg) => /^([^-]|-[afinprvR]+$)/.test(arg));
  return CHANGES_OPERANDS.test(program);
}

/** The values of an option, written as `-o a`, `-roa`, `--output a` or `--output=a`. */
function valuesOf(args: string[], letter: string, name: string): string[] {
  const option = new RegExp(`^(?:-[a-zA-Z]*?${letter}|--${name}(?:=|$))(.*)`, 's');
  return args.flatMap((arg, index) => {
    const attached = option.exec(arg)?.[1];
    return attached === undefined ? [] : attached || (args[index + 1] ?? []);
  });
}
