import { mkdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { cursorReader } from '../../../src/index/sources/cursor/reader.ts';
import { loadReaders } from '../../../src/index/sources/readers.ts';
import { createStores, jsonl } from '../stores.ts';

const said = (role, text, ...more) => ({ role, message: { content: [{ type: 'text', text }, ...more] } });

function createCursor() {
  const stores = createStores();
  const folder = join(realpathSync(stores.root), '.my-code/web_shop v2');
  mkdirSync(folder, { recursive: true });
  mkdirSync(join(folder, '../../my/code'), { recursive: true });
  const project = join(stores.home, '.cursor/projects', folder.slice(1).replaceAll(/[\W_]+/g, '-'));
  const user = join(stores.home, '.config/Cursor/User');

  /** Gives a function that stores a value under a key. */
  function openTable(place, table) {
    mkdirSync(join(user, place), { recursive: true });
    const store = new Sqlite(join(user, place, 'state.vscdb'));
    onTestFinished(() => void store.close());
    store.exec(`CREATE TABLE ${table} (key TEXT UNIQUE ON CONFLICT REPLACE, value BLOB)`);
    return (key, value) =>
      store
        .prepare(`INSERT INTO ${table} VALUES (?, ?)`)
        .run(key, value && Buffer.from(JSON.stringify(value)));
  }
  const writeTranscript = (name, text) => stores.write(join(project, 'agent-transcripts', name), text);
  return {
    ...stores,
    folder,
    user,
    openTable,
    writeTranscript,
    sessions: () => stores.readAll(cursorReader),
  };
}

test('reads a transcript, and finds its folder on the disk', async () => {
  const stores = createCursor();
  const records = [
    said('user', '<user_info>Injected</user_info>'),
    said(
      'user',
      '<timestamp>Friday, Jul 24, 2026, 11:07 PM (UTC+8)</timestamp>\n<user_query>\nFix <b>it</b>\n</user_query>',
    ),
    said('assistant', 'Looking.', { type: 'tool_use', name: 'Read', input: { path: 'a.ts' } }),
    { type: 'turn_ended' },
    said('user', '<div>bare</div> words'),
  ];
  stores.writeTranscript('one/one.jsonl', jsonl(records));
  stores.writeTranscript('one/subagents/two.jsonl', jsonl(records));
  expect(stores.sessions()).toMatchObject([
    {
      id: 'one',
      workspace: stores.folder,
      child: false,
      lines: ['user: Fix <b>it</b>', 'assistant: Looking.', 'user: <div>bare</div> words'],
      items: [{ at: Date.parse('2026-07-24T15:07:00Z') }, { calls: [{ title: 'a.ts' }] }, {}],
    },
    { id: 'two', child: true },
  ]);
  expect(stores.refresh({ readers: await loadReaders(stores) }).sessions).toBe(1);
});

test('reads a transcript in the older text format', () => {
  const { writeTranscript, sessions } = createCursor();
  writeTranscript(
    'old.txt',
    'user:\n<user_query>\nFix it\n</user_query>\n\nassistant:\n[Thinking] Hmm\nLooking.\n[Tool call] Read\n  path: a.ts\n\n[Tool result] Read\n',
  );
  expect(sessions()[0].items).toMatchObject([
    { text: 'Fix it' },
    { text: 'Looking.', calls: [{ name: 'Read', title: 'a.ts' }] },
  ]);
});

test("reads the editor's chats in place of their transcripts, and again when a message changes", () => {
  const { openTable, writeTranscript, sessions, write, user, refresh, ids } = createCursor();
  const put = openTable('globalStorage', 'cursorDiskKV');
  const headers = ['z', 'a', 'lost'].map((bubbleId) => ({ bubbleId }));
  put('composerData:new', { name: 'Tax', fullConversationHeadersOnly: headers });
  put('bubbleId:new:a', {
    type: 2,
    text: 'Editing.',
    tokenCount: { inputTokens: 900, outputTokens: 60 },
    toolFormerData: {
      name: 'edit_file',
      params: '{"relativeWorkspacePath":"tax.ts"}',
      userDecision: 'rejected',
    },
  });
  put('bubbleId:new:z', { type: 1, text: 'Fix the tax' });
  put('bubbleId:new:rewound', { type: 1, text: 'Never mind' });
  put('composerData:old', {
    workspaceIdentifier: { uri: { fsPath: '/old' } },
    conversation: [{ type: 1, text: 'Inline' }],
  });
  put('composerData:void', null);
  openTable('workspaceStorage/1f', 'ItemTable')('composer.composerData', {
    allComposers: [{ composerId: 'new' }],
  });
  write(join(user, 'workspaceStorage/1f/workspace.json'), '{"folder":"file:///my%20shop"}');
  writeTranscript('new.jsonl', jsonl([said('user', 'Fix the tax')]));

  const [chat, ...others] = sessions();
  expect(chat).toMatchObject({ id: 'ide-new', title: 'Tax', workspace: '/my shop', warnings: [] });
  expect(chat.items).toMatchObject([
    { text: 'Fix the tax' },
    { text: 'Editing.' },
    { title: 'tax.ts', status: 'error' },
  ]);
  expect(chat.usage).toContainEqual(expect.objectContaining({ inputTokens: 900, outputTokens: 60 }));
  expect(others).toMatchObject([{ workspace: '/old', lines: ['user: Inline'] }, { lines: [] }]);

  expect([refresh().sessions, refresh().updated]).toEqual([2, 0]);
  put('bubbleId:new:z', { type: 1, text: 'Fix the vat' });
  refresh();
  expect(ids('vat')).toEqual(['ide-new']);
});
