import { appendFileSync, rmSync } from 'node:fs';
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

/** 300 KB to a step, and a damaged first line that only a whole read warns of. */
function largeSession() {
  const stores = createStores();
  let count = 0;
  const next = (type, content, parent = count ? `r${count - 1}` : null) =>
    claudeRecord(type, `r${count++}`, parent, content);
  const call = (id) => next('assistant', [{ type: 'tool_use', id, name: 'Bash', input: { command: id } }]);
  const result = (id) => next('user', [{ type: 'tool_result', tool_use_id: id, content: 'ok '.repeat(1e5) }]);
  const steps = (n) =>
    Array.from({ length: n }, (_, i) => [next('user', `step ${i}`), call(`c${i}`), result(`c${i}`)]).flat();
  const file = stores.writeClaude('a', ['{damaged', next('user', 'go'), call('slow'), ...steps(20)]);
  stores.refresh();
  const read = (range) =>
    readSession(stores.db, { agent: 'claude', id: 'a' }, { ...range, textLimit: 50 }, stores);
  return {
    stores,
    next,
    call,
    result,
    steps,
    read,
    append: (records) => appendFileSync(file, jsonl(records)),
    expectEnd({ alone }) {
      const [end, whole] = [read({ last: 6 }), read({ first: 1, last: 6 })];
      expect({ ...end, warnings: [] }).toEqual({ ...whole, items: [], warnings: [] });
      expect(end.warnings).toHaveLength(alone ? 0 : 1);
    },
  };
}

test('the end of a large session is read alone as it grows, and is what a whole read gives', () => {
  const { stores, next, call, result, steps, append, read, expectEnd } = largeSession();
  expectEnd({ alone: true });
  append([result('slow'), next('assistant', 'Next:')]);
  expectEnd({ alone: true });
  stores.refresh();
  append([call('split')]);
  stores.refresh();
  append([result('split'), ...steps(20)]);
  expectEnd({ alone: true });
  stores.refresh();
  expectEnd({ alone: true });
  const { total, latest } = read({ first: 1, last: 2 });
  expect(read({})).toMatchObject({ total, warnings: [] });
  expect(read({ offset: total - 2, first: 9 })).toMatchObject({ items: latest, warnings: [] });
});

test('a rewind in a large session needs a whole read until it is indexed', () => {
  const { stores, next, append, expectEnd } = largeSession();
  append([next('user', 'another way', 'r55')]);
  expectEnd({ alone: false });
  stores.refresh();
  expectEnd({ alone: true });
});

test('a read tells how far it is, and can be stopped', () => {
  const { stores } = largeSession();
  const stop = new AbortController();
  const seen = [];
  const read = () =>
    readSession(
      stores.db,
      { agent: 'claude', id: 'a' },
      { first: 1 },
      { ...stores, signal: stop.signal },
      (now) => {
        if (seen.push(now) === 2) stop.abort(new Error('stopped'));
      },
    );
  expect(read).toThrow('stopped');
  expect(seen).toMatchObject([{ stage: 'scanning' }, { done: 2 * seen[0].done }]);
});

test('the end of a large Codex session is read alone too, unless a rollback has come since', () => {
  const stores = createStores();
  const event = (payload) => ({ type: 'event_msg', payload });
  const item = (payload) => ({ type: 'response_item', payload });
  let count = 0;
  const steps = (n) =>
    Array.from({ length: n }, () => [
      event({ type: 'user_message', message: `step ${++count}` }),
      item({ type: 'function_call', call_id: `c${count}`, name: 'shell', arguments: '{"cmd":"ls"}' }),
      item({ type: 'function_call_output', call_id: `c${count}`, output: 'ok '.repeat(1e5) }),
    ]).flat();
  const header = {
    type: 'session_meta',
    payload: { id: 'a', cwd: '/shop', timestamp: '2026-01-01T00:00:00Z' },
  };
  const path = `${stores.home}/.codex/sessions/rollout-2026-01-01T00-00-00-a.jsonl`;
  stores.write(path, jsonl([header, '{damaged', ...steps(20)]));
  const read = (range) =>
    readSession(stores.db, { agent: 'codex', id: 'a' }, { ...range, textLimit: 50 }, stores);
  function expectEnd({ alone }) {
    const [end, whole] = [read({ last: 6 }), read({ first: 1, last: 6 })];
    expect({ ...end, warnings: [] }).toEqual({ ...whole, items: [], warnings: [] });
    expect(end.warnings).toHaveLength(alone ? 0 : 1);
  }

  for (const added of [[], steps(1), steps(20)]) {
    appendFileSync(path, jsonl(added));
    if (added.length > 0) expectEnd({ alone: true });
    stores.refresh();
    expectEnd({ alone: true });
  }
  appendFileSync(path, jsonl([event({ type: 'thread_rolled_back', num_turns: 12 }), ...steps(3)]));
  expectEnd({ alone: false });
  stores.refresh();
  expectEnd({ alone: true });
});
