import type { Command } from 'commander';
import { EXIT } from '../options.ts';
import { complete } from '../shell/complete.ts';
import { SCRIPTS } from '../shell/scripts.ts';

export function init(shell: keyof typeof SCRIPTS): number {
  process.stdout.write(SCRIPTS[shell]);
  return EXIT.done;
}

/** Answers the scripts that `init` prints. */
export async function printCompletion(program: Command, words: string[]): Promise<number> {
  const found = await complete(program, words);
  const lines =
    found === 'folders'
      ? [found]
      : ['words', ...found.map(({ word, description }) => (description ? `${word}\t${description}` : word))];
  process.stdout.write(`${lines.join('\n')}\n`);
  return EXIT.done;
}
