import fc from 'fast-check';
import { expect, test } from 'vitest';
import { claudeChat, createStores } from './stores.ts';

function indexed(chats) {
  const stores = createStores();
  for (const [id, texts] of Object.entries(chats)) stores.writeClaude(id, claudeChat(texts));
  stores.refresh();
  return stores;
}

const marked = (hit) => hit.highlights.map(([start, end]) => hit.snippet.slice(start, end));

test.each([
  ['job-7f2', 'restart job-7f2 now', 'job-7f2'],
  ['a.ts', 'open src/a.ts', 'a.ts'],
  ['AND', 'this and that', 'and'],
  ['creme', 'a crème brûlée', 'crème'],
  ['缓存', '清理redis缓存', '缓存'],
  ['redis', '清理redis缓存', 'redis'],
  ['フォント', '日本語フォントを', 'フォント'],
  ['캐시', '캐시를 지워', '캐시'],
  ['retry', 'it retries twice', 'retries'],
  ['caching', 'the cache', 'cache'],
  ['needle', `${'hay '.repeat(500)}needle`, 'needle'],
])('%s is found and highlighted', (query, text, highlighted) => {
  const hits = indexed({ a: [text], b: ['something else'] }).search(query);
  expect(hits.map(marked)).toEqual([[highlighted]]);
});

test('a quoted phrase is exact, and only a word being typed is a prefix', () => {
  const { ids } = indexed({ a: ['retry the migration'], b: ['the migration retries'] });
  expect(ids('"retry the"')).toEqual(['a']);
  expect(ids('"retry"')).toEqual(['a']);
  expect(ids('migrati')).toEqual([]);
  expect(ids('migrati', { asYouType: true })).toHaveLength(2);
});

test('finds words that are far apart, and ranks a session about them first', () => {
  const filler = 'filler '.repeat(5000);
  const { ids } = indexed({
    far: ['hi', 'apples', filler, 'pears'],
    near: ['apples and pears'],
    half: ['apples'],
  });
  expect(ids('apples pears')).toEqual(['near', 'far']);
});

test('finds the commands of tool calls, but not their output', () => {
  const call = [{ type: 'tool_use', id: 'c', name: 'Bash', input: { command: 'make deploy' } }];
  const { ids } = indexed({
    a: ['go', call, [{ type: 'tool_result', tool_use_id: 'c', content: 'uploaded' }]],
  });
  expect([ids('deploy'), ids('uploaded')]).toEqual([['a'], []]);
});

test('lists the latest first, and filters by agent, folder and time', () => {
  const { writeClaude, refresh, ids } = createStores();
  writeClaude('old', claudeChat(['apples'], { cwd: '/shop/api', timestamp: '2026-01-01T00:00:00Z' }));
  writeClaude('new', claudeChat(['apples'], { cwd: '/shopping', timestamp: '2026-02-01T00:00:00Z' }));
  refresh();
  for (const text of ['', 'apples']) {
    expect(ids(text)).toEqual(['new', 'old']);
    expect(ids(text, { limit: 1, workspace: '/shop' })).toEqual(['old']);
    expect(ids(text, { since: Date.UTC(2026, 0, 15) })).toEqual(['new']);
    expect(ids(text, { agent: 'codex' })).toEqual([]);
  }
});

test('no query is a syntax error, and no hit can act on the terminal', () => {
  const { search } = indexed({ a: ['a \u001b[2Jb NEAR c'] });
  const unit = fc.oneof(
    fc.constantFrom(...'"*^:(){}-+\\\0 a', 'NEAR', 'OR'),
    fc.string({ unit: 'binary', maxLength: 1 }),
  );
  fc.assert(
    fc.property(
      fc.string({ unit }),
      fc.boolean(),
      (text, asYouType) => search(text, { asYouType }).length <= 1,
    ),
  );
  expect(search('near')).toMatchObject([{ title: 'a b NEAR c', snippet: 'a b NEAR c' }]);
});

test('previews the turns around the match, or the last ones', () => {
  const { searcher } = indexed({ a: Array.from({ length: 20 }, (_, n) => `turn t${n}x`) });
  const preview = (text) => searcher.preview({ agent: 'claude', id: 'a' }, text).map((item) => item.text);
  expect(preview('t5x').slice(0, 3)).toEqual(['turn t4x', 'turn t5x', 'turn t6x']);
  expect(preview('').at(-1)).toBe('turn t19x');
});

test('ranks the word as typed above a rarer form of it', () => {
  const { ids } = indexed({ a: ['retrying'], b: ['retry'], c: ['retry'], d: ['other'] });
  expect(ids('retry').indexOf('a')).toBe(2);
});
