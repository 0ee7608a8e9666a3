import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { claudeChat, createStores, jsonl } from './stores.ts';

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
