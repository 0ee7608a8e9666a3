import { expect, test } from 'vitest';
import { outcomeOf } from '../../../src/extensions/mcp/result.ts';

const FILE = 'a "quoted" line\nand another one';

test.each([
  [FILE, { content: FILE }, ''],
  ['5', { result: 5 }, ''],
  ['{"a": 1}', { a: 1 }, ''],
  ['- ada\n- bob', { users: [{ name: 'ada' }, { name: 'bob' }] }, ''],
  [FILE, { content: FILE, next: 'page-2' }, '\n{"next":"page-2"}'],
  ['Found 1 order', { count: 1, ids: ['x7'] }, '\n{"count":1,"ids":["x7"]}'],
])('beside the text %j, only what is new in %j is sent', async (text, structuredContent, added) => {
  const { output } = await outcomeOf({ content: [{ type: 'text', text }], structuredContent });
  expect(output).toBe(text + added);
});

test('media is not sent again as base64', async () => {
  const content = [{ type: 'audio', mimeType: 'audio/wav', data: 'AAAA'.repeat(50) }];
  expect((await outcomeOf({ content, structuredContent: { content } })).output).not.toContain('AAAA');
});
