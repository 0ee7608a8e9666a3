import { expect, test } from 'vitest';
import { claudeReader } from '../../../src/index/sources/claude.ts';
import { claudeChat, claudeRecord as record, createStores } from '../stores.ts';

function read(records) {
  const stores = createStores();
  stores.writeClaude('s', records);
  return stores.readAll(claudeReader)[0];
}

test('follows the branch that was written to last', () => {
  const rewound = [...claudeChat(['a', 'b', 'first try', 'c']), record('user', 'x', 'r1', 'second try')];
  expect(read(rewound).lines).toEqual(['user: a', 'assistant: b', 'user: second try']);
  expect(read([...rewound, record('user', 'y', 'r3', 'back')]).lines.slice(2)).toEqual([
    'user: first try',
    'assistant: c',
    'user: back',
  ]);
});

test('keeps both results of parallel calls, although they fork the tree', () => {
  const use = (id) => [{ type: 'tool_use', id, name: 'Read', input: { file_path: id } }];
  const result = (id) => [{ type: 'tool_result', tool_use_id: id, content: 'text' }];
  const { lines, items } = read([
    ...claudeChat(['go', use('a.ts')]),
    record('assistant', 'b', 'r1', use('b.ts')),
    record('user', 'c', 'r1', result('a.ts')),
    record('user', 'd', 'b', result('b.ts')),
  ]);
  expect(lines).toEqual(['user: go', 'assistant: ', 'tool: a.ts', 'tool: b.ts']);
  expect(items[1].calls).toHaveLength(2);
});

test('keeps what came before a compaction, once', () => {
  const before = claudeChat(['a', 'b']);
  const { lines } = read([
    ...before,
    { type: 'system', subtype: 'compact_boundary', uuid: 'c', parentUuid: null, logicalParentUuid: 'r1' },
    record('user', 'd', 'c', 'so far', { isCompactSummary: true }),
    before[1],
    record('user', 'e', 'd', 'go on'),
  ]);
  expect(lines).toEqual(['user: a', 'assistant: b', 'summary: so far', 'user: go on']);
});

test('leaves out injected text and side chains, but not a prompt typed mid-turn', () => {
  const blocks = ['<ide_selection>x</ide_selection>', 'fix it\n<system-reminder>rules</system-reminder>'];
  const { lines } = read([
    record('user', 'a', null, '<command-name>/model</command-name>'),
    record('user', 'b', 'a', 'a skill', { isMeta: true }),
    record(
      'user',
      'c',
      'b',
      blocks.map((text) => ({ type: 'text', text })),
    ),
    {
      type: 'attachment',
      uuid: 'd',
      parentUuid: 'c',
      attachment: { type: 'queued_command', prompt: 'and test' },
    },
    record('assistant', 'e', 'd', 'API Error', { isApiErrorMessage: true }),
    record('user', 'f', 'e', '[Request interrupted by user]'),
    record('user', 'g', null, 'a task', { isSidechain: true }),
  ]);
  expect(lines).toEqual(['user: fix it', 'user: and test']);
});

test('reads past a byte order mark and a damaged line, and says so', () => {
  const [first, , third] = claudeChat(['a\u2028b', 'lost', 'c']);
  const { lines, warnings } = read([`\ufeff${JSON.stringify(first)}`, '{"type":"assis', third]);
  expect(lines).toEqual(['user: a\u2028b', 'user: c']);
  expect(warnings).toEqual(['skipped 1 unreadable line']);
});

test('takes the folder that it started in, and the title that the user gave', () => {
  const session = read([
    ...claudeChat(['a']),
    record('assistant', 'b', 'r0', 'b', { cwd: '/projects/shop/sub' }),
    { type: 'custom-title', customTitle: 'Mine' },
    { type: 'ai-title', aiTitle: 'Generated' },
  ]);
  expect(session).toMatchObject({ workspace: '/projects/shop', title: 'Mine' });
});

test('reads a file too large to keep between passes', () => {
  expect(read(claudeChat(Array(10).fill('x'.repeat(1e6)))).items).toHaveLength(10);
});

test('keeps a command that asks for work, with its arguments, but not one that changes a setting', () => {
  const prompt = (name, args) =>
    `<command-message>${name}</command-message>\n<command-name>/${name}</command-name>\n<command-args>${args}</command-args>`;
  const local = (name, args) => `<command-name>/${name}</command-name>\n<command-args>${args}</command-args>`;
  const texts = [
    local('model', 'opus'),
    prompt('fix', 'the <b> tag\nnow'),
    prompt('init', ''),
    local('compact', 'keep the API'),
  ];
  const { lines } = read(texts.map((text, n) => record('user', `r${n}`, n ? `r${n - 1}` : null, text)));
  expect(lines).toEqual(['user: /fix the <b> tag\nnow', 'user: /init', 'user: /compact keep the API']);
});

test('keeps the turns before a clear, but not a first prompt that was rewound', () => {
  const cleared = [{ type: 'progress', uuid: 'p', parentUuid: null }, record('user', 'x', 'p', 'c')];
  expect(read([...claudeChat(['a', 'b']), ...cleared]).lines).toEqual(['user: a', 'assistant: b', 'user: c']);
  expect(read([...claudeChat(['a', 'b']), record('user', 'x', null, 'c')]).lines).toEqual(['user: c']);
});

test('keeps every turn of a file whose records have no links', () => {
  expect(read(claudeChat(['a', 'b', 'c', 'd'], { parentUuid: null })).items).toHaveLength(4);
});

test('keeps a message typed mid-turn once, whether or not it has an attachment', () => {
  const queue = (operation, content) => ({ type: 'queue-operation', operation, content });
  const { lines } = read([
    ...claudeChat(['a', 'b']),
    queue('enqueue', 'taken back'),
    queue('popAll'),
    queue('enqueue', 'old'),
    queue('remove'),
    record('assistant', 'c', 'r1', 'c'),
    queue('enqueue', 'new'),
    queue('remove'),
    { type: 'attachment', uuid: 'd', parentUuid: 'c', attachment: { type: 'queued_command', prompt: 'new' } },
    record('assistant', 'e', 'd', 'e'),
  ]);
  expect(lines.slice(2)).toEqual(['user: old', 'assistant: c', 'user: new', 'assistant: e']);
});
