import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, test } from 'vitest';
import { gooseReader } from '../../../src/index/sources/goose/reader.ts';
import { loadReaders } from '../../../src/index/sources/readers.ts';
import { createStores, jsonl } from '../stores.ts';

const text = (words, audience = undefined) => ({ type: 'text', text: words, annotations: { audience } });
const request = (id) => ({
  type: 'toolRequest',
  id,
  toolCall: { status: 'success', value: { name: 'developer__shell', arguments: { command: `run ${id}` } } },
});
const response = (id, toolResult) => ({ type: 'toolResponse', id, toolResult });
const MESSAGES = [
  { role: 'user', content: [text('Fix the tax'), text('Injected', ['assistant'])] },
  {
    role: 'assistant',
    content: [{ type: 'thinking', thinking: 'Hmm' }, text('Looking.'), ...['a', 'b', 'c'].map(request)],
  },
  {
    role: 'user',
    content: [
      response('a', { status: 'success', value: [text('once', ['assistant']), text('once', ['user'])] }),
      response('b', { status: 'success', value: { content: [text('exit 1')], isError: true } }),
      response('c', { status: 'error', error: 'no such tool' }),
    ],
  },
  { role: 'user', content: [text('A summary')], metadata: { userVisible: false } },
].map((message) => ({ ...message, created: 1_770_000_000 }));
const LINES = ['user: Fix the tax', 'assistant: Looking.', 'tool: run a', 'tool: run b', 'tool: run c'];

function createGoose() {
  const stores = createStores();
  const folder = join(stores.home, '.local/share/goose/sessions');
  const header = { description: 'Old', working_dir: '/old', accumulated_input_tokens: 70 };
  stores.write(join(folder, '20250724_1.jsonl'), jsonl([header, ...MESSAGES]));
  return { ...stores, folder };
}

test('reads the files from before version 1.10', async () => {
  const stores = createGoose();
  const [session] = stores.readAll(gooseReader);
  expect(session).toMatchObject({
    id: '20250724_1',
    title: 'Old',
    workspace: '/old',
    lines: LINES,
    usage: [{ inputTokens: 70 }],
  });
  expect(session.items.slice(2)).toMatchObject([
    { output: 'once', status: 'ok', at: 1_770_000_000_000 },
    { output: 'exit 1', status: 'error' },
    { output: 'no such tool', status: 'error' },
  ]);
  expect(stores.refresh({ readers: await loadReaders(stores) }).sessions).toBe(1);
});

test('reads the database in place of the files that it took in, with its ledger or else its totals', () => {
  const { folder, readAll } = createGoose();
  const store = new Sqlite(join(folder, 'sessions.db')).exec(`
    CREATE TABLE sessions (id, name, session_type, working_dir, updated_at, accumulated_input_tokens);
    CREATE TABLE messages (id INTEGER PRIMARY KEY, session_id, role, content_json, created_timestamp, metadata_json);
    CREATE TABLE usage_ledger (id, session_id, created_timestamp, model, input_tokens, cache_read_tokens, cost, cost_source);
    INSERT INTO sessions VALUES ('20250724_1', 'CLI Session', 'user', '/shop', '2026-03-01 10:00:00', 900),
      ('20250724_2', 'Helper', 'sub_agent', '/shop', '2026-03-01 10:00:00', 50);
    INSERT INTO usage_ledger VALUES (1, '20250724_1', 1770000000, 'm', 900, 800, 0.5, 'estimated')`);
  const insert = store.prepare("INSERT INTO messages VALUES (NULL, '20250724_1', ?, ?, ?, ?)");
  for (const { role, content, created, metadata = {} } of MESSAGES)
    insert.run(role, JSON.stringify(content), created, JSON.stringify(metadata));
  store.close();
  expect(readAll(gooseReader)).toMatchObject([
    {
      title: undefined,
      workspace: '/shop',
      lines: LINES,
      usage: [{ inputTokens: 900, cachedTokens: 800, cost: 0.5, estimated: true }],
    },
    { child: true, usage: [{ inputTokens: 50, at: Date.parse('2026-03-01T10:00:00Z') }] },
  ]);
});
