import { appendFileSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { describe, expect, onTestFinished, test } from 'vitest';
import { forgetSessions } from '../../src/index/forget.ts';
import { usageReport } from '../../src/index/usage/report.ts';
import { updateTotals } from '../../src/index/usage/totals.ts';
import { Store } from '../../src/store/store.ts';
import { claudeChat, createStores, jsonl } from './stores.ts';

const timestamp = '2026-03-01T10:00:00Z';

function createUsage() {
  const stores = createStores();
  async function report(by = 'agent', since = 0) {
    expect(stores.refresh().problems).toEqual([]);
    await updateTotals(stores.db);
    return usageReport(stores.db, by, since);
  }
  return {
    ...stores,
    report,
    total: async () => (await report()).total,
    put: (path, records) => stores.write(join(stores.home, path), jsonl(records)),
  };
}

/** Sonnet 4.5 costs $3 for a million tokens in and $15 out, and twice that input above 200,000. */
const reply = (id, input_tokens, output_tokens = 0, { model = 'claude-sonnet-4-5', ...usage } = {}) => ({
  type: 'assistant',
  timestamp,
  cwd: '/shop',
  message: { id, model, content: 'done', usage: { input_tokens, output_tokens, ...usage } },
});

test('the recorded samples of five agents add up to what their model reported, 100 in and 20 out a request', async () => {
  const { copyHistories, report } = createUsage();
  copyHistories();
  const { rows } = await report();
  expect(Object.fromEntries(rows.map((row) => [row.name, [row.inputTokens, row.outputTokens]]))).toEqual({
    claude: [700, 140],
    codex: [600, 120],
    gemini: [600, 120],
    pi: [600, 120],
    opencode: [600, 120],
  });
});

test('samples that grow a line at a time add up as they do whole', async () => {
  const [whole, grown] = [createUsage(), createUsage()];
  whole.copyHistories();
  for (const name of readdirSync(whole.home, { recursive: true }).map(String)) {
    if (!/^\.(claude\/projects|codex\/sessions|pi)\/.*\.jsonl$/.test(name)) continue;
    const copy = grown.write(join(grown.home, name), '');
    for (const line of readFileSync(join(whole.home, name), 'utf8').split('\n')) {
      appendFileSync(copy, `${line}\n`);
      grown.refresh();
      await updateTotals(grown.db);
    }
  }
  const { rows } = await grown.report();
  expect(rows).toHaveLength(3);
  expect((await whole.report()).rows).toEqual(expect.arrayContaining(rows));
});

describe('Claude Code', () => {
  test('a streamed reply counts once, at its fullest, even across refreshes', async () => {
    const { writeClaude, total } = createUsage();
    const file = writeClaude('a', [reply('m', 100, 1)]);
    await total();
    appendFileSync(file, jsonl([reply('m', 100, 50), reply('m', 100, 2)]));
    expect(await total()).toMatchObject({ inputTokens: 100, outputTokens: 50 });
  });

  test('a fork counts only what it adds, until its parent is forgotten', async () => {
    const { db, writeClaude, total } = createUsage();
    writeClaude('parent', [reply('m1', 1), reply('m2', 10)]);
    await total();
    writeClaude('fork', [reply('m1', 1), reply('m3', 100)]);
    expect((await total()).inputTokens).toBe(111);
    forgetSessions(db, [{ agent: 'claude', id: 'parent' }]);
    expect((await total()).inputTokens).toBe(101);
  });

  test('a fuller copy takes the place of one that was already totalled', async () => {
    const { writeClaude, total } = createUsage();
    writeClaude('a', [reply('m', 100, 1)]);
    await total();
    writeClaude('b', [reply('m', 100, 50)]);
    expect(await total()).toMatchObject({ inputTokens: 100, outputTokens: 50 });
  });

  test('a rewrite replaces the usage, and a deletion keeps it', async () => {
    const { writeClaude, total } = createUsage();
    writeClaude('a', [reply('m1', 1), reply('m2', 10)]);
    await total();
    const file = writeClaude('a', [reply('m2', 10)]);
    expect((await total()).inputTokens).toBe(10);
    rmSync(file);
    expect((await total()).inputTokens).toBe(10);
  });

  test('sub-agents count once in every layout, and are not listed', async () => {
    const { put, writeClaude, total, refresh } = createUsage();
    const side = (...args) => ({ ...reply(...args), isSidechain: true });
    const progress = (message) => ({ type: 'progress', data: { message } });
    writeClaude('a', [reply('m1', 1), progress(side('m2', 10)), progress(side('m3', 100))]);
    const file = put('.claude/projects/shop/a/subagents/agent-x.jsonl', [side('m1', 1), side('m3', 100)]);
    put('.claude/projects/shop/a/subagents/workflows/w/agent-y.jsonl', [side('m4', 1000)]);
    writeClaude('agent-z', [side('m5', 10_000)]);
    expect((await total()).inputTokens).toBe(11_111);
    appendFileSync(file, jsonl([side('m6', 100_000)]));
    expect((await total()).inputTokens).toBe(111_111);
    expect(refresh().sessions).toBe(1);
  });

  test('its own running cost replaces the estimate, and a fork does not repeat it', async () => {
    const { writeClaude, total } = createUsage();
    const costState = (inputTokens, costUSD) => ({
      type: 'cost-state',
      modelUsage: { 'claude-sonnet-4-5[1m]': { inputTokens, costUSD } },
    });
    const file = writeClaude('a', [reply('m1', 1000)]);
    expect(await total()).toMatchObject({ cost: expect.closeTo(0.003, 6), estimated: true });
    appendFileSync(file, jsonl([costState(1000, 2)]));
    writeClaude('fork', [reply('m1', 1000), reply('m2', 500), costState(1500, 3)]);
    expect(await total()).toMatchObject({ cost: expect.closeTo(3), estimated: false });
  });

  test('an estimate prices cache reads and writes, and only long requests at the long rate', async () => {
    const { writeClaude, total } = createUsage();
    const cache = { cache_read_input_tokens: 50_000, cache_creation_input_tokens: 40_000 };
    writeClaude('a', [reply('m1', 10_000, 1000, cache), reply('m2', 150_000), reply('m3', 300_000)]);
    expect(await total()).toMatchObject({
      inputTokens: 550_000,
      cachedTokens: 50_000,
      cost: expect.closeTo(0.03 + 0.015 + 0.015 + 0.15 + 0.45 + 1.8, 6),
    });
  });

  test('an unknown price is null, and a sum that leaves it out says so', async () => {
    const { writeClaude, report } = createUsage();
    writeClaude('a', [reply('m1', 1000), reply('m2', 10, 0, { model: 'home-made' })]);
    expect(await report('model')).toMatchObject({
      total: { cost: expect.closeTo(0.003, 6), partial: true },
      rows: [{ cost: expect.closeTo(0.003, 6) }, { name: 'home-made', cost: null }],
    });
  });

  test('counts that cannot be true cost the session nothing else', async () => {
    const { writeClaude, total } = createUsage();
    writeClaude('a', [reply('m1', '7', -3), reply('m2', 1e300, 1.5), reply('m3', 10)]);
    expect(await total()).toMatchObject({ inputTokens: 10, outputTokens: 2 });
  });
});

describe('Codex', () => {
  const [parent, fork] = ['01a2ab67-9f9c-7be2-8030-5943d8a4f1c2', '02b2ab67-9f9c-7be2-8030-5943d8a4f1c2'];
  const path = (name) => `.codex/sessions/rollout-t-${name}.jsonl`;
  const meta = (id, more = {}) => ({ type: 'session_meta', timestamp, payload: { id, ...more } });
  const turn = (turn_id?, model = 'gpt-5') => ({ type: 'turn_context', payload: { turn_id, model } });
  const answer = { type: 'response_item', payload: { type: 'message', role: 'assistant', content: 'done' } };
  const counter = (total, last?) => ({
    type: 'event_msg',
    payload: {
      type: 'token_count',
      info: { total_token_usage: { input_tokens: total }, last_token_usage: last && { input_tokens: last } },
    },
  });

  test('running totals count by their growth, through repeats, a resume and a restart', async () => {
    const { put, report } = createUsage();
    const file = put(path(parent), [meta(parent), turn('t1'), counter(1), counter(11, 10), counter(11, 10)]);
    await report();
    appendFileSync(file, jsonl([turn('t2', 'o3'), counter(11, 10), counter(111), counter(100, 100)]));
    expect((await report('model')).rows).toMatchObject([
      { name: 'o3', inputTokens: 200 },
      { name: 'gpt-5', inputTokens: 11 },
    ]);
  });

  test.each(['t1', undefined])(
    'a fork that copies its parent under new times adds only its own (turn %s)',
    async (id) => {
      const { put, total } = createUsage();
      const copied = [meta(parent), turn(id), counter(1, 1)];
      put(path(parent), [...copied, counter(11, 10)]);
      const restamped = copied.map((record) => ({ ...record, timestamp: '2026-04-01T10:00:00Z' }));
      put(path(fork), [
        meta(fork, { forked_from_id: parent }),
        ...restamped,
        turn(id && 't2'),
        counter(101, 100),
      ]);
      expect((await total()).inputTokens).toBe(111);
    },
  );

  test.each([fork, `${parent}_${fork}`])(
    'a file that goes on from another inherits no usage (%s)',
    async (name) => {
      const { put, total } = createUsage();
      put(path(parent), [meta(parent), turn('t1'), counter(1, 1), turn('t2'), counter(11, 10)]);
      const header = meta(name.slice(0, 36), {
        history_base: { thread_id: parent, end_ordinal_exclusive: 3 },
      });
      put(path(name), [header, turn('t3'), counter(1, 1), answer, counter(101, 100)]);
      expect((await total()).inputTokens).toBe(111);
    },
  );
});

test('pi counts abandoned branches, a fork’s copies once, and takes a cost of 0 as unknown', async () => {
  const { put, report } = createUsage();
  const entry = (id, input, model, total) => ({
    type: 'message',
    id,
    parentId: null,
    timestamp,
    message: { role: 'assistant', model, usage: { input, cacheRead: input, cost: { total } } },
  });
  const first = entry('e1', 10, 'paid', 0.5);
  put('.pi/agent/sessions/w/a.jsonl', [{ type: 'session', id: 'a' }, first, entry('e2', 1, 'local', 0)]);
  put('.pi/agent/sessions/w/b.jsonl', [{ type: 'session', id: 'b' }, first]);
  expect((await report('model')).rows).toMatchObject([
    { name: 'paid', inputTokens: 20, cachedTokens: 10, cost: 0.5, estimated: false },
    { name: 'local', inputTokens: 2, cost: null },
  ]);
});

test('OpenCode counts a fork’s copies once, though their ids differ, and reasoning as output', async () => {
  const { put, total } = createUsage();
  const tokens = { input: 10, output: 2, reasoning: 3, total: 20, cache: { read: 5 } };
  for (const id of ['ses_a', 'ses_b']) {
    put(`.local/share/opencode/storage/session/p/${id}.json`, [{ id }]);
    put(`.local/share/opencode/storage/message/${id}/msg_${id}.json`, [
      { role: 'assistant', time: { created: 1e12 }, tokens, cost: 0.25 },
    ]);
  }
  expect(await total()).toMatchObject({ inputTokens: 15, cachedTokens: 5, outputTokens: 5, cost: 0.25 });
});

test('Hermes’s totals count by model where it keeps those, and follow their growth', async () => {
  const { home, write, report } = createUsage();
  const live = new Sqlite(write(join(home, '.hermes/state.db'), ''));
  onTestFinished(() => void live.close());
  live.exec(`
    CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content);
    CREATE TABLE sessions (id, started_at, model, api_call_count, input_tokens);
    INSERT INTO sessions VALUES ('s', 1772359200, 'claude-sonnet-4-5', 10, 1000000)`);
  expect((await report()).total).toMatchObject({ cost: expect.closeTo(3), estimated: true });
  live.exec(`
    CREATE TABLE session_model_usage (session_id, model, input_tokens, actual_cost_usd, estimated_cost_usd);
    INSERT INTO session_model_usage VALUES ('s', 'a', 900000, 2, 1), ('s', 'b', 200000, 0, 1)`);
  expect((await report('model')).rows).toMatchObject([
    { name: 'a', inputTokens: 900_000, cost: 2, estimated: false },
    { name: 'b', inputTokens: 200_000, cost: 1, estimated: true },
  ]);
});

test('baton counts its own calls as they were priced, and leaves an agent that it drove to that agent’s history', async () => {
  const { paths, writeClaude, report } = createUsage();
  const store = new Store(paths.sessionsDb);
  const record = store.create({ agent: 'claude', workspace: '/shop' });
  record.items.append({ type: 'user', id: '1', at: 1, text: 'wombat' });
  const live = new Sqlite(paths.sessionsDb);
  onTestFinished(() => [live, record, store].forEach((each) => each.close()));
  const setSlot = (key, value) =>
    live.prepare('REPLACE INTO slots VALUES (?, ?, ?)').run(record.header.id, key, JSON.stringify(value));
  const spend = (agent, inputTokens) => ({
    day: '2026-03-01',
    agent,
    model: 'gpt-5',
    inputTokens,
    cachedTokens: 0,
    outputTokens: 0,
    cost: null,
    estimated: false,
  });
  setSlot('vendor-session', 'a');
  setSlot('origin', { agent: 'baton', id: record.header.id });
  writeClaude('a', [reply('m', 1000)]);
  setSlot('spending', [spend('claude', 1000), spend('baton', 50)]);
  await report();
  setSlot('spending', [spend('claude', 1000), spend('baton', 100), spend('added', 10)]);
  expect((await report()).rows).toMatchObject([
    { name: 'claude', inputTokens: 1000 },
    { name: 'baton', inputTokens: 100, cost: null },
    { name: 'added', inputTokens: 10 },
  ]);
});

test('a reader’s new revision has its sessions read again whole, but not the deleted or the forgotten', () => {
  const { db, readers, writeClaude, refresh, ids } = createUsage();
  const [kept, deleted] = ['kept', 'deleted', 'forgotten'].map((id) =>
    writeClaude(id, ['{damaged', ...claudeChat(['apples'])]),
  );
  refresh();
  rmSync(deleted);
  appendFileSync(kept, '\n');
  forgetSessions(db, [{ agent: 'claude', id: 'forgotten' }]);

  const improved = { readers: new Map([['claude', { ...readers.get('claude'), revision: 99 }]]) };
  // Only a whole read meets the damaged line again.
  expect(refresh(improved)).toMatchObject({ updated: 1, problems: [{ source: kept }] });
  expect(refresh(improved).updated).toBe(0);
  expect(ids('apples').toSorted()).toEqual(['deleted', 'kept']);
});
