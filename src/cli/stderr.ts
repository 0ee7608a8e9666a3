import { inert } from '../system/text.ts';

/** One message on stderr, under baton's name. */
export function say(text: string): void {
  process.stderr.write(`baton: ${inert(text)}\n`);
}

/** On a terminal, one line that each call replaces. An empty one clears it. */
export function showStatus(line: string): void {
  const { stderr } = process;
  if (stderr.isTTY) stderr.write(`\r${line.slice(0, (stderr.columns || 80) - 1)}\u001b[K`);
}
