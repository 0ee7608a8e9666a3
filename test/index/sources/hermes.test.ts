import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { hermesReader } from '../../../src/index/sources/hermes/reader.ts';
import { createStores } from '../stores.ts';

const EARLY = `
  CREATE TABLE sessions (id TEXT PRIMARY KEY, source, parent_session_id, started_at, end_reason, model_config);
  CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content, tool_calls, tool_call_id, timestamp);`;
const LATER = `${EARLY}
  ALTER TABLE sessions ADD title; ALTER TABLE sessions ADD cwd;
  ALTER TABLE messages ADD active DEFAULT 1; ALTER TABLE messages ADD compacted; ALTER TABLE messages ADD display_kind;`;

function createHermes(schema = LATER, folder = '.hermes') {
  const stores = createStores();
  const live = new Sqlite(stores.write(join(stores.home, folder, 'state.db'), ''));
  onTestFinished(() => void live.close());
  live.pragma('journal_mode = WAL');
  live.exec(schema);
  const insert = (table, row) => {
    const names = Object.keys(row);
    live.prepare(`INSERT INTO ${table} (${names}) VALUES (${names.map((name) => `@${name}`)})`).run(row);
  };
  const add = (session, messages) => {
    insert('sessions', { started_at: 1, ...session });
    for (const [role, content, more] of messages) {
      insert('messages', { session_id: session.id, role, content, timestamp: 1.5, ...more });
    }
  };
  return { ...stores, live, add, sessions: () => stores.readAll(hermesReader) };
}

const turns = [
  ['user', 'first'],
  ['assistant', 'one'],
  ['user', 'again'],
  ['assistant', 'two'],
];
const carried = [turns[0], ['user', '[CONTEXT COMPACTION] so far'], turns[2], turns[3], ['user', 'again']];
const joined = [...turns, ['summary', carried[1][1]], turns[2]].map((turn) => turn.join(': '));

test('reads parts, calls and results from an early schema', () => {
  const { add, sessions } = createHermes(EARLY);
  const tool_calls = JSON.stringify([
    { id: 'c', function: { name: 'terminal', arguments: '{"command":"make"}' } },
  ]);
  add({ id: 'a' }, [
    ['system', 'injected'],
    ['user', '\0json:[{"type":"text","text":"build it"},{"type":"image_url"}]'],
    ['assistant', null, { tool_calls }],
    ['tool', '{"exit_code":2}', { tool_call_id: 'c' }],
  ]);
  expect(sessions()[0].items).toMatchObject([
    { text: 'build it', at: 1500 },
    { calls: [{ name: 'terminal', title: 'make' }] },
    { callId: 'c', status: 'error' },
  ]);
});

test('joins a continuation to its start under the latest id, and tells branches from sub-agents', () => {
  const { add, sessions } = createHermes();
  add({ id: 'a', end_reason: 'compression', cwd: '/shop', title: 'Title' }, turns);
  add({ id: 'b', parent_session_id: 'a' }, carried);
  add({ id: 'branch', parent_session_id: 'a', model_config: '{"_branched_from":"a"}' }, turns);
  add({ id: 'worker', parent_session_id: 'b' }, turns);
  expect(sessions()).toMatchObject([
    { id: 'b', workspace: '/shop', title: 'Title', child: false, lines: joined },
    { id: 'branch', child: false },
    { id: 'worker', child: true },
  ]);
});

test('keeps turns that were compacted in place, once, and leaves out machinery', () => {
  const { add, sessions } = createHermes();
  const archived = turns.map((turn) => [...turn, { active: 0, compacted: 1 }]);
  add({ id: 'a' }, [...archived, ...carried, ['user', 'go on', { display_kind: 'auto_continue' }]]);
  expect(sessions()[0].lines).toEqual(joined);
});

test('drops rewound turns from the index', () => {
  const { add, live, refresh, ids } = createHermes();
  add({ id: 'a' }, [...turns, ['user', 'wombat']]);
  refresh();
  expect(ids('wombat')).toEqual(['a']);
  live.exec("UPDATE messages SET active = 0 WHERE content = 'wombat'");
  refresh();
  expect(ids('wombat')).toEqual([]);
});

test.each([
  ['.hermes/profiles/work', ''],
  ['moved', '~/moved'],
  ['moved', '~/moved/profiles/work'],
])('finds %s when HERMES_HOME is "%s"', (folder, variable) => {
  const { add, env, sessions } = createHermes(LATER, folder);
  env.HERMES_HOME = variable;
  add({ id: 'a' }, turns);
  expect(sessions()).toHaveLength(1);
});

test('reads what the real Hermes recorded', () => {
  const { sessions, env, paths } = createHermes(
    readFileSync(join(import.meta.dirname, '../../fixtures/sessions/hermes.sql'), 'utf8'),
  );
  const [typed, driven] = sessions();
  expect(typed.lines.filter((line) => line.startsWith('user'))).toEqual(
    ['/tidy the cart module', 'Wait a while', 'Ask me', 'Swiss francs', 'Leave a note', 'And the tax?'].map(
      (text) => `user: ${text}`,
    ),
  );
  expect(typed.items.filter(({ type }) => type === 'tool').map(({ name }) => name)).toEqual([
    'terminal',
    'clarify',
    'write_file',
  ]);
  expect([typed.workspace, driven.workspace]).toEqual(['/home/dev/shop', '/home/dev/shop']);

  const used = [];
  hermesReader.list({ env, paths, warn() {} })[0].read(
    () => {},
    (usage) => used.push(usage),
  );
  // The second is for its title.
  expect(used).toMatchObject([
    { model: 'scripted', calls: 8, inputTokens: 118_722, outputTokens: 160 },
    { calls: 1, inputTokens: 245 },
  ]);
});

const steer = (words) => `[OUT-OF-BAND USER MESSAGE — from the user]\n${words}\n[/OUT-OF-BAND USER MESSAGE]`;
const SUMMARY = '[CONTEXT COMPACTION] so far';
const END = '\n\n--- END OF CONTEXT SUMMARY — respond to the message below ---';
const before = (text) =>
  `[PRIOR CONTEXT — old]\n${text}\n\n[END OF PRIOR CONTEXT — SUMMARY BELOW]\n\n${SUMMARY}${END}`;

test.each([
  ['[IMPORTANT: The user has invoked the "tidy" skill, so follow it.]\n\nSort imports.', ['/tidy']],
  [
    '[IMPORTANT: The user has invoked the "/a /b" stacked skill bundle, so.]\n\nUser instruction: do it\n\n[Loaded as part of the stack]\nUser instruction: no',
    ['/a /b do it'],
  ],
  [
    '[IMPORTANT: The "tidy" skill is auto-loaded.]\n\nUse the terminal tool using the absolute path.\n\ndo it',
    ['do it'],
  ],
  ['[Note: model was just switched from a to b.]\n\ndo it', ['do it']],
  ['see @file:a.ts\n\n--- Attached Context ---\n\nconst a = 1', ['see @file:a.ts']],
  ['[IMPORTANT: You are running as a scheduled cron job. Say [SILENT] if so.]\n\ndo it', ['do it']],
  [steer('use tabs'), ['use tabs']],
  ['[IMPORTANT: Background process 7 completed]', []],
  ['[Your active task list was preserved across context compression]\n- [ ] a', []],
  ['[IMPORTANT: keep the tests] green', ['[IMPORTANT: keep the tests] green']],
])('keeps only what was typed of %j', (content, typed) => {
  const { add, sessions } = createHermes();
  add({ id: 'a' }, [['user', content]]);
  expect(sessions()[0].items.map(({ text }) => text)).toEqual(typed);
});

test.each([
  ['a request after it', [['user', `${SUMMARY}${END}\n\nnew`, { display_kind: 'hidden' }]], ['user: new']],
  ['a request before it', [['user', before('new')]], ['user: new']],
  ['a copy before it', [['user', before('again')], turns[3]], []],
  ['a restated request', [['user', `${SUMMARY}${END}\n\n[STILL IN PROGRESS — go on]\nfirst`]], []],
])('parts a summary from %s', (_, rows, more) => {
  const { add, sessions } = createHermes();
  add({ id: 'a' }, [...turns, ...rows]);
  expect(sessions()[0].lines.slice(turns.length)).toEqual([`summary: ${SUMMARY}`, ...more]);
});

test('takes a steer out of a result, and leaves out what only the model saw', () => {
  const { add, live, sessions } = createHermes();
  live.exec('ALTER TABLE messages ADD display_metadata');
  add({ id: 'a' }, [
    ['assistant', null, { tool_calls: '[{"id":"c","function":{"name":"terminal"}}]' }],
    ['tool', `{"exit_code":1}\n\n${steer('use tabs')}`, { tool_call_id: 'c' }],
    ['user', 'one\n\ntwo', { display_metadata: '{"model_only":true}' }],
  ]);
  expect(sessions()[0].items.slice(1)).toMatchObject([
    { output: '{"exit_code":1}', status: 'error' },
    { type: 'user', text: 'use tabs' },
  ]);
});

test('lists a session that followed a reset before those were marked', () => {
  const { add, live, sessions } = createHermes();
  live.exec('ALTER TABLE sessions ADD session_key');
  add({ id: 'a', end_reason: 'daily', session_key: 'chat' }, turns);
  add({ id: 'next', parent_session_id: 'a', session_key: 'chat' }, turns);
  add({ id: 'worker', parent_session_id: 'a' }, turns);
  expect(sessions().map(({ child }) => child)).toEqual([false, false, true]);
});
