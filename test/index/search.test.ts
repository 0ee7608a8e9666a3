import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parseQuery } from '../../src/index/search/query.ts';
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

test('C++ and C# are not C, nor each other', () => {
  const { search, ids } = indexed({
    plus: ['port it to C++17'],
    sharp: ['port it to C#'],
    plain: ['port it to C'],
  });
  expect(search('C++').map(marked)).toEqual([['C++']]);
  expect([ids('c++', { asYouType: true }), ids('c#'), ids('"')]).toEqual([['plus'], ['sharp'], []]);
});

test.each(['mi', 'mig', 'migr', 'db/mi', 'éc', 'ec', 'ПР'])('the unfinished word %s is found', (text) => {
  const { search } = indexed({ a: ['hello', 'db/migrate école привет'], b: ['admin checks'] });
  expect(search(text, { asYouType: true }).map((hit) => [hit.id, hit.highlights.length])).toEqual([['a', 1]]);
});

test('a phrase does not run from one message into the next', () => {
  expect(indexed({ a: ['clear the cache', 'keys are gone'] }).ids('"cache keys"')).toEqual([]);
});

test('falls back to partial matches only when nothing has every word, and never drops a phrase', () => {
  const { search, ids } = indexed({ both: ['webhook signature'], one: ['webhook'], other: ['lunch'] });
  expect(ids('the webhook signature')).toEqual(['both']);
  expect(search('broken webhook signature')).toMatchObject([{ id: 'both', partial: true }, { id: 'one' }]);
  expect(ids('"broken webhook" signature')).toEqual([]);
  expect(ids('"webhook signature" lunch')).toEqual(['both']);
});

test('a sentence without spaces falls back to its parts', () => {
  expect(indexed({ a: ['清理redis缓存'], b: ['修复登录'] }).ids('我们怎么清理缓存的')).toEqual(['a']);
});

test('ranks words side by side, then in one turn, then in neighbouring turns, then apart', () => {
  const pad = 'so it goes on and on '.repeat(5);
  const { ids } = indexed({
    apart: ['hi', `token ${pad}`, 'ok', 'ok', 'refresh'],
    neighbours: ['hi', `token ${pad}`, 'refresh', 'ok', 'ok'],
    turn: ['hi', `token ${pad} refresh`, 'ok', 'ok', 'ok'],
    adjacent: ['hi', `refresh token ${pad}`, 'ok', 'ok', 'ok'],
  });
  expect(ids('token refresh')).toEqual(['adjacent', 'turn', 'neighbours', 'apart']);
});

test.each(['in March 2025', 'on 3 March, 2025', 'March 4th 2025', '2025-03-03', 'in 2025'])(
  'favours the time named by "%s", even among many newer matches',
  (when) => {
    const { writeClaude, refresh, ids } = createStores();
    writeClaude('then', claudeChat(['deploy failed'], { timestamp: '2025-03-03T12:00:00Z' }));
    for (let n = 0; n < 30; n++) writeClaude(`new${n}`, claudeChat(['deploy failed']));
    refresh();
    expect(ids(`deploy ${when}`, { limit: 1 })).toEqual(['then']);
  },
);

test('understands times relative to now, but not inside quotes', () => {
  const now = new Date(2026, 0, 20, 12).getTime();
  const covers = (text, ...date) => {
    const { period } = parseQuery(text, false, now);
    return period?.from <= new Date(...date) && new Date(...date) < period.to;
  };
  expect(covers('deploy yesterday', 2026, 0, 19, 9)).toBe(true);
  expect(covers('deploy yesterday', 2026, 0, 20, 9)).toBe(false);
  expect(covers('deploy two weeks ago', 2026, 0, 6)).toBe(true);
  expect(covers('deploy in November', 2025, 10, 6)).toBe(true);
  expect(parseQuery('it may say "yesterday"').period).toBeUndefined();
});

test('the current workspace breaks a tie, and no more', () => {
  const { writeClaude, refresh, ids } = createStores();
  writeClaude('here', claudeChat(['pears, and later on some apples'], { cwd: '/here' }));
  writeClaude('there', claudeChat(['apples pears, and later on some'], { cwd: '/there' }));
  refresh();
  expect(ids('later', { here: '/here' })).toEqual(['here', 'there']);
  expect(ids('later', { here: '/there' })).toEqual(['there', 'here']);
  expect(ids('apples pears', { here: '/here' })).toEqual(['there', 'here']);
});

test('a fork is listed only for what it added', () => {
  const { writeClaude, refresh, ids } = createStores();
  const chat = claudeChat(['why is checkout slow', 'the tax lookup blocks', 'try a queue', 'queued']);
  for (const record of chat.slice(2)) record.timestamp = '2026-03-02T10:00:00Z';
  writeClaude('original', chat.slice(0, 2));
  writeClaude('fork', chat);
  refresh();
  expect([ids('checkout'), ids('tax lookup'), ids('queue')]).toEqual([['original'], ['original'], ['fork']]);
});

test('a session that searched for a conversation ranks below it', () => {
  const call = [{ type: 'tool_use', id: 'c', name: 'Bash', input: { command: 'baton find tax lookup' } }];
  const { ids } = indexed({
    searched: ['where did we fix the tax lookup', call],
    pasted: ['tax lookup\n  claude:0a1b2c3d-1111 · ~/shop\n  the tax lookup blocks'],
    original: ['why is checkout slow', 'the lookup of the tax blocks'],
  });
  expect(ids('tax lookup')[0]).toBe('original');
});

test('bounds the work that a query can ask for', () => {
  expect(() => parseQuery('x'.repeat(2001))).toThrow('2000 characters');
  expect(() => parseQuery(`"${'a '.repeat(101)}"`)).toThrow('100 words');
  expect(parseQuery(Array.from({ length: 300 }, (_, n) => `w${n}`).join(' ')).terms).toHaveLength(24);
  expect(parseQuery('a.'.repeat(900)).terms[0].words).toHaveLength(24);
});

test('a half-typed path finds the parts in that order, joined or else spaced', () => {
  const { ids } = indexed({
    a: ['shop/src/cart.ts'],
    b: ['src/bag.ts and cart'],
    c: ['lib/src/cart.ts rate limit'],
  });
  const typed = (text) => ids(text, { asYouType: true }).toSorted();
  expect([typed('src/c'), typed('shop/src/ca'), typed('src/bag'), typed('rate-li'), typed('src/x')]).toEqual([
    ['a', 'c'],
    ['a'],
    ['b'],
    ['c'],
    [],
  ]);
});

test('an old session is found for a word that every session has, and for an exact phrase of such words', () => {
  const { writeClaude, refresh, ids } = createStores();
  const timestamp = '2020-01-01T00:00:00Z';
  writeClaude('about', claudeChat(['hi', 'the cache '.repeat(20)], { timestamp }));
  writeClaude('phrase', claudeChat(['hi', 'cache error'], { timestamp }));
  for (let n = 0; n < 1050; n++) writeClaude(`s${n}`, claudeChat([`hi ${n}`, 'an error in a cache']));
  refresh();
  expect([ids('cache', { limit: 1 }), ids('"cache error"')]).toEqual([['about'], ['phrase']]);
  writeClaude('new', claudeChat(['hi', 'cache '.repeat(70)]));
  refresh();
  expect(ids('cache', { limit: 2 })).toContain('new');
});

test('a question is answered from every passage of every long session', () => {
  const filler = 'filler '.repeat(3500);
  const scattered = (n) => [`hi ${n}`, 'staging', 'ok', 'certificate', 'ok', 'expired', filler];
  const chats = Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`s${n}`, scattered(n)]));
  const answer = ['staging', 'ok', 'ok', 'certificate', 'ok', 'ok', 'expired', filler];
  const { search } = indexed({ ...chats, answer: [...answer, `the staging certificate expired`, filler] });
  expect(search('when had the staging certificate expired?', { limit: 1 })).toMatchObject([
    { id: 'answer', snippet: 'the staging certificate expired' },
  ]);
});

test.each([
  'why was the webhook signature rejected again?',
  'the time that a webhook signature was rejected again',
])('for "%s", a close partial match beats a session that merely has every word', (text) => {
  const everything = ['why', 'webhook', 'time', 'signature', 'again', 'rejected'].flatMap((word) => [
    word,
    'filler '.repeat(3500),
  ]);
  const { search } = indexed({
    everything,
    close: ['webhook signature rejected'],
    a: ['time again'],
    b: ['why again, this time'],
  });
  expect(search(text)[0]).toMatchObject({ id: 'close', partial: true });
});
