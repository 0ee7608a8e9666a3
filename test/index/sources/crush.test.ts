import { mkdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { crushReader } from '../../../src/index/sources/crush.ts';
import { loadReaders } from '../../../src/index/sources/readers.ts';
import { createStores } from '../stores.ts';

const RECORDED = readFileSync(new URL('../../fixtures/aider-crush/crush.sql', import.meta.url), 'utf8');

function createProject() {
  const stores = createStores();
  const projects = [
    { path: stores.workspace, data_dir: '.crush' },
    { path: '/gone', data_dir: '/gone/.crush' },
  ];
  stores.write(join(stores.home, '.local/share/crush/projects.json'), JSON.stringify({ projects }));
  mkdirSync(join(stores.workspace, '.crush'));
  const store = new Sqlite(join(stores.workspace, '.crush/crush.db')).exec(RECORDED);
  onTestFinished(() => void store.close());
  const insert = store.prepare(
    'INSERT INTO messages (session_id, role, parts, is_summary_message, created_at) SELECT id, ?, ?, ?, updated_at FROM sessions',
  );
  const say = (role, text, summary = 0) =>
    insert.run(role, JSON.stringify([{ type: 'text', data: { text } }]), summary);
  return { ...stores, store, say, sessions: () => stores.readAll(crushReader) };
}

test('reads what the real Crush recorded', () => {
  const { sessions, workspace } = createProject();
  const [session] = sessions();
  expect(session).toMatchObject({ workspace, title: 'Round the cart total', child: false, warnings: [] });
  expect(session.lines.filter((line) => line !== 'assistant: ')).toEqual([
    'user: Round the cart total to cents',
    'assistant: I will read the cart first.',
    'tool: src/cart.js',
    'tool: src/cart.js',
    'tool: src/missing.js',
    'assistant: Each price is now rounded to whole cents.',
  ]);
  expect(session.items.flatMap((item) => item.status ?? [])).toEqual(['ok', 'ok', 'error']);
  expect(session.items[0].at).toBe(1_798_218_745_000);
  expect(session.usage).toMatchObject([{ model: 'scripted', calls: 4, cost: 0.198471 }]);
});

test("what Crush writes in the user's name is not the user's", () => {
  const { sessions, say } = createProject();
  say('assistant', 'So far', 1);
  say('user', '`Please analyze this codebase and create a **CRUSH.md** file');
  say(
    'user',
    'The previous session was interrupted because it got too long, the initial user request was: `Round`',
  );
  say(
    'user',
    '<loaded_skill>\n  <name>pdf</name>\n  <instructions>\nInjected\n  </instructions>\n</loaded_skill>',
  );
  expect(sessions()[0].lines.slice(-2)).toEqual(['summary: So far', 'user: /pdf']);
});

test('a reply that grew in place is read again, and a sub-agent is neither listed nor paid for twice', async () => {
  const stores = createProject();
  const refresh = async () => stores.refresh({ readers: await loadReaders(stores) });
  expect([(await refresh()).updated, (await refresh()).updated]).toEqual([1, 0]);
  stores.store.exec("UPDATE messages SET parts = replace(parts, 'whole cents', 'whole wombats')");
  await refresh();
  expect(stores.ids('wombats')).toHaveLength(1);
  stores.store.exec("UPDATE sessions SET parent_session_id = 'another'");
  expect(stores.sessions()).toMatchObject([{ child: true, usage: [] }]);
});
