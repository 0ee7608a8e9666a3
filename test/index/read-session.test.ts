import { rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { readSession } from '../../src/index/read-session.ts';
import { claudeChat, claudeRecord, createStores, jsonl } from './stores.ts';

function sessionOf(records) {
  const stores = createStores();
  const file = stores.writeClaude('a', records);
  stores.refresh();
  return { file, read: (range) => readSession(stores.db, { agent: 'claude', id: 'a' }, range, stores) };
}
const texts = (items) => items.map((item) => item.text).join('');

test('gives a page, or both ends without overlap', () => {
  const { read } = sessionOf(claudeChat([...'abcdef']));
  expect(texts(read({ offset: 2, first: 3 }).items)).toBe('cde');
  const ends = read({ first: 2, last: 1 });
  expect([texts(ends.items), texts(ends.latest), ends.lastRequest.text, ends.total]).toEqual([
    'ab',
    'f',
    'e',
    6,
  ]);
  expect(texts(read({ first: 4, last: 4 }).latest)).toBe('ef');
});

test('holds a bounded amount however much is asked for', () => {
  const { read } = sessionOf(claudeChat(Array.from({ length: 50 }, () => 'x'.repeat(190_000))));
  const { latest, total } = read({ last: Infinity });
  expect([latest.length, latest.at(-1).id, total]).toEqual([42, '50', 50]);
});

test('has tool results while the transcript exists, and the rest after it is deleted', () => {
  const { read, file } = sessionOf([
    ...claudeChat(['list', [{ type: 'tool_use', id: 'c', name: 'Bash', input: { command: 'ls' } }]]),
    claudeRecord('user', 'r2', 'r1', [{ type: 'tool_result', tool_use_id: 'c', content: 'cart.ts' }]),
  ]);
  expect(read({ last: 1 })).toMatchObject({ origin: 'source', latest: [{ output: 'cart.ts' }] });
  rmSync(file);
  expect(read({ last: 1 })).toMatchObject({ origin: 'index', latest: [{ calls: [{ title: 'ls' }] }] });
});

test('reads past a byte order mark and a damaged line, with a warning, and keeps a line separator', () => {
  const [first, , third] = claudeChat(['one\u2028line', 'lost', 'last']);
  const page = sessionOf([`\ufeff${jsonl([first])}{"type":"assis`, third]).read({ first: 9 });
  expect(page).toMatchObject({
    items: [{ text: 'one\u2028line' }, { text: 'last' }],
    warnings: [expect.stringContaining('1 unreadable line')],
  });
});
