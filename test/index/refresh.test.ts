import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { ReadAhead } from '../../src/index/read-ahead.ts';
import { SessionWriter } from '../../src/index/session-writer.ts';
import { claudeChat, claudeRecord, createStores, jsonl } from './stores.ts';

test('reads only what changed, and a half-written line once it is whole', () => {
  const { writeClaude, refresh, ids } = createStores();
  const [first, second] = claudeChat(['apples', 'pears']);
  const file = writeClaude('a', [first]);
  writeClaude('b', claudeChat(['plums']));
  expect([refresh().updated, refresh().updated]).toEqual([2, 0]);

  appendFileSync(file, jsonl([second]).slice(0, 30));
  expect(refresh()).toEqual({ sessions: 2, updated: 1, problems: [] });
  appendFileSync(file, jsonl([second]).slice(30));
  refresh();
  expect(ids('apples pears')).toEqual(['a']);
});

test('a rewritten file leaves no stale hits', () => {
  const { writeClaude, refresh, ids } = createStores();
  writeClaude('a', claudeChat(['apples', 'filler '.repeat(5000), 'pears']));
  refresh();
  writeClaude('a', claudeChat(['plums']));
  refresh();
  expect([ids('apples'), ids('pears'), ids('plums')]).toEqual([[], [], ['a']]);
});

test('a deleted transcript stays searchable, and is resumable again if it returns', () => {
  const { writeClaude, refresh, search } = createStores();
  const file = writeClaude('a', claudeChat(['apples']));
  refresh();
  rmSync(file);
  refresh();
  expect(search('apples')).toMatchObject([{ resumable: false }]);
  writeClaude('a', claudeChat(['apples']));
  refresh();
  expect(search('apples')).toMatchObject([{ resumable: true }]);
});

test('a Codex session that is archived and renamed is still one session', () => {
  const { home, write, refresh, search } = createStores();
  const id = '01a2ab67-9f9c-7be2-8030-5943d8a4f1c2';
  const file = write(
    join(home, `.codex/sessions/rollout-${id}.jsonl`),
    jsonl([{ id }, { type: 'message', role: 'user', content: 'apples' }]),
  );
  refresh();
  write(file.replace('sessions', 'archived_sessions'), readFileSync(file));
  rmSync(file);
  refresh();
  write(join(home, '.codex/session_index.jsonl'), jsonl([{ id, thread_name: 'Fruit' }]));
  refresh();
  expect(search('apples')).toMatchObject([{ id, title: 'Fruit', resumable: true }]);
});

test('names a broken source and indexes the others', () => {
  const { home, write, writeClaude, refresh } = createStores();
  const source = write(join(home, '.codex/sessions/rollout-x.jsonl'), '{"type":"future"}\n');
  writeClaude('a', claudeChat(['apples']));
  expect(refresh()).toEqual({
    sessions: 1,
    updated: 1,
    problems: [{ source, reason: expect.stringContaining('not a known Codex format') }],
  });
});

test('a second thread that reads ahead leaves the same index, and the same problems, as one thread', () => {
  const usage = { input_tokens: 9, output_tokens: 1 };
  const indexed = (atOnce: number) => {
    const stores = createStores();
    const problems = [];
    for (let n = 0; n < 600; n++) {
      const edit = { type: 'tool_use', id: 'e', name: 'Edit', input: { file_path: `/shop/${n}.ts` } };
      const reply = { message: { role: 'assistant', id: `m${n}`, model: 'm', usage, content: [edit] } };
      const prompt = claudeRecord('user', 'a', null, `wombat${n} `.repeat(n % 50 === 0 ? 4000 : 800));
      stores.writeClaude(`s${n}`, [
        prompt,
        ...(n % 97 ? [] : ['{damaged']),
        claudeRecord('assistant', 'b', 'a', [], reply),
      ]);
      if ((n + 1) % atOnce === 0)
        problems.push(...stores.refresh().problems.map(({ source }) => source.split('/').at(-1)));
    }
    const rows = (sql) => stores.db.prepare(sql).raw().all();
    return {
      problems: problems.toSorted(),
      sessions: rows(
        'SELECT source, title, listed, updated_at, cursor IS NULL FROM sessions JOIN bookmarks USING (key) ORDER BY source',
      ),
      passages: rows('SELECT items FROM passages ORDER BY items'),
      files: rows(
        'SELECT source, path, changed FROM file_uses JOIN sessions ON key = session ORDER BY source',
      ),
      requests: rows('SELECT source, input FROM requests JOIN sessions ON key = session ORDER BY source'),
      found: [7, 300, 599].map((n) => stores.ids(`wombat${n}`)),
    };
  };
  const together = indexed(600);
  expect(together.found).toEqual([['s7'], ['s300'], ['s599']]);
  expect([together.files.length, together.requests.length, together.problems.length]).toEqual([600, 600, 7]);
  expect(together).toEqual(indexed(100));
});

test('the second thread supplies sessions, which are stored without being read again', async () => {
  const { writeClaude, readers, paths, env, db, ids } = createStores();
  for (let n = 0; n < 300; n++) writeClaude(`s${n}`, claudeChat([`wombat${n}`]));
  const context = { paths, env, warn() {} };
  const jobs = readers
    .get('claude')
    .list(context)
    .map((source) => ({ agent: 'claude', source, revision: '' }));
  const ahead = new ReadAhead(jobs, context);
  onTestFinished(() => ahead.close());
  // A job that was not ready when asked for never will be, so each try asks for the next.
  let job = -1;
  let prepared;
  await expect.poll(() => (prepared = ahead.take(++job)), { interval: 100, timeout: 25_000 }).toBeDefined();

  const { name, location } = jobs[job].source;
  rmSync(location);
  const writer = new SessionWriter(db, paths, new AbortController().signal);
  writer.write(jobs[job], prepared);
  writer.flush();
  expect(ids(name.replace('s', 'wombat'))).toEqual([name]);
});
