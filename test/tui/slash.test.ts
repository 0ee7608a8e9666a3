import { expect, test } from 'vitest';
import { parseSlash } from '../../src/system/slash-syntax.ts';

test.each([
  ['/exit', 'quit'],
  ['/clear', 'new'],
  ['/constructor', 'constructor'],
])('%s means /%s', (typed, name) => expect(parseSlash(typed)).toEqual({ name, argument: '' }));
