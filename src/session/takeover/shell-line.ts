import type { Launch } from '../../protocol/history.ts';
import { shellQuote } from '../../system/text.ts';

/** The launch as a POSIX shell would take it. */
export function shellLine({ command, args, cwd, input }: Launch): string {
  const line = [command, ...args].map(shellWord).join(' ') + (input ? ` <${shellWord(input)}` : '');
  return cwd ? `cd ${shellWord(cwd)} && ${line}` : line;
}

export function shellWord(word: string): string {
  return /^[\w./:-]+$/.test(word) ? word : shellQuote(word);
}
