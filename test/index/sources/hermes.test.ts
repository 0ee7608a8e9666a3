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
