import { expect, test } from 'vitest';
import { inertJson } from '../../src/system/text.ts';

test('printed JSON holds no C1 or bidi control, and means the same', () => {
  const value = { 'key\x9b': '\x1b\x7f\x85\x9d\u061c\u200e\u200f\u2028\u202e\u2066\\\u2069' };
  expect(inertJson(value)).toMatch(/^[ -~]+$/);
  expect(JSON.parse(inertJson(value, 2))).toEqual(value);
});
