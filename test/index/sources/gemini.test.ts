import { createHash } from 'node:crypto';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { geminiReader } from '../../../src/index/sources/gemini/reader.ts';
import { createStores, jsonl } from '../stores.ts';

const projectHash = createHash('sha256').update('/shop').digest('hex');
const header = { sessionId: 'abcd1234-1', projectHash };
const user = (id, text) => ({ id, type: 'user', content: [{ text }] });
const reply = (id, content, more = {}) => ({ id, type: 'gemini', content, ...more });
const turns = [user('a', 'first'), reply('b', 'one'), user('c', 'second'), reply('d', 'two')];
const lines = ['user: first', 'assistant: one', 'user: second', 'assistant: two'];
const compressed = [
  user('s', 'so far'),
  reply('t', 'Got it. Thanks for the additional context!'),
  user('c2', 'second'),
  reply('d2', 'two'),
];
const removal = { $patch: { removeIds: ['a', 'b', 'c', 'd'] } };

function storesWith(files) {
  const stores = createStores();
  for (const [name, content] of Object.entries(files)) {
    stores.write(
      join(stores.home, '.gemini', name),
      Array.isArray(content) ? jsonl(content) : JSON.stringify(content, null, 2),
    );
  }
  return stores;
}
const read = (files) => storesWith(files).readAll(geminiReader);

test.each([
  ['a repeated id replaces the message in its place', [reply('b', 'new')], lines.with(1, 'assistant: new')],
  [
    'a patch changes a message',
    [{ $patch: { updates: [reply('b', [{ text: 'hm', thought: true }, { text: 'new' }])] } }],
    lines.with(1, 'assistant: new'),
  ],
  [
    'a rewind drops a message and all after it',
    [{ $rewindTo: 'c' }, user('e', 'other')],
    [...lines.slice(0, 2), 'user: other'],
  ],
  ['setting the messages replaces them all', [{ $set: { messages: [user('e', 'only')] } }], ['user: only']],
  ['an interrupted prompt stays', [{ $patch: { removeIds: ['c'] } }], lines],
  ['compression keeps each turn once', [...compressed, removal], [...lines, 'summary: so far']],
  [
    'so does compression that sets the messages',
    [{ $set: { messages: compressed } }],
    [...lines, 'summary: so far'],
  ],
  ['a rewind to a copy drops its original', [...compressed, removal, { $rewindTo: 'c2' }], lines.slice(0, 2)],
  [
    'referenced files are left out',
    [user('e', 'see @a\n--- Content from referenced files ---\nx')],
    [...lines, 'user: see @a'],
  ],
  ['a damaged line costs only itself', ['{"id":', user('e', 'a\u2028b')], [...lines, 'user: a\u2028b']],
])('%s', (_, records, expected) => {
  const [session] = read({ 'tmp/shop/chats/session-1-abcd1234.jsonl': [header, ...turns, ...records] });
  expect(session.lines).toEqual(expected);
});

test('lists a session once, however many files it is in', () => {
  const sessions = read({
    'projects.json': { projects: { '/shop': 'shop' } },
    [`tmp/${projectHash}/chats/session-1-abcd1234.json`]: { ...header, messages: turns.slice(0, 2) },
    'tmp/shop/chats/session-1-abcd1234.jsonl': [header, ...turns, { $set: { summary: 'Title' } }],
    'tmp/shop/chats/session-1-abcd1234.json': { ...header, messages: turns.slice(0, 2) },
    'tmp/shop/chats/session-2-abcd1234.jsonl': [header, user('e', 'later')],
    'tmp/shop/chats/session-2-1-abcd1234.jsonl': [user('f', 'stray')],
    'tmp/shop/chats/session-3-abcd1234.jsonl': [{ sessionId: 'abcd1234-2' }, user('a', 'another')],
  });
  expect(sessions).toMatchObject([
    { id: 'abcd1234-1', workspace: '/shop', title: 'Title', lines: [...lines, 'user: later'] },
    { id: 'abcd1234-2', lines: ['user: another'] },
  ]);
});

test('finds the workspace of an old chat from the paths that it touched', () => {
  const result = [{ functionResponse: { response: { error: 'No such file' } } }];
  const toolCalls = [
    { id: 'x', name: 'read_file', args: { file_path: '/shop/src/a.ts' }, status: 'error', result },
  ];
  const [session] = read({
    [`tmp/${projectHash}/chats/session-1.json`]: { ...header, messages: [reply('a', '', { toolCalls })] },
  });
  expect(session.workspace).toBe('/shop');
  expect(session.items[1]).toMatchObject({
    title: '/shop/src/a.ts',
    status: 'error',
    output: 'No such file',
  });
});

test('reads a sub-agent without listing it', () => {
  const stores = storesWith({
    'tmp/shop/chats/parent/abcd1234-1.jsonl': [{ ...header, kind: 'subagent' }, ...turns],
  });
  expect(stores.refresh()).toMatchObject({ updated: 1, sessions: 0 });
});
