import { expect, test } from 'vitest';
import { mailTitle } from '../../src/protocol/team.ts';

test.each([
  ['## Result **All** of `npm test` passes ### Notes', 'Result All of npm test passes Notes'],
  ['Closes #12 in src/**/a/**/*.ts, 2 ** 3 ** 4', 'Closes #12 in src/**/a/**/*.ts, 2 ** 3 ** 4'],
])('a title drops Markdown marks and nothing else: %s', (text, plain) => {
  expect(mailTitle({ from: 'ann', to: 'lead', text })).toBe(`ann → lead: ${plain}`);
});
