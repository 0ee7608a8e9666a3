import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { shellQuote } from '../../src/system/text.ts';

test.each(["/home/o'brien/my app", '$HOME `id` \\ "\n', ''])(
  'a shell reads the quoted %j as it is',
  (word) => {
    expect(execFileSync('sh', ['-c', `printf '[%s]' ${shellQuote(word)}`], { encoding: 'utf8' })).toBe(
      `[${word}]`,
    );
  },
);
