import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { opencodeReader } from '../../../src/index/sources/opencode/reader.ts';
import { createStores } from '../stores.ts';

/** The samples, with OpenCode's connection still open. */
function createRunning() {
  const stores = createStores();
  const { id } = stores.copyHistories().find((sample) => sample.phrase === 'blurhash');
  const root = join(stores.home, '.local/share/opencode');
  const live = new Sqlite(join(root, 'opencode.db'));
  onTestFinished(() => void live.close());
  const writeJson = (name, value) => stores.write(join(root, `${name}.json`), JSON.stringify(value));
  return {
    ...stores,
    id,
    live,
    writeJson,
    session: () => stores.readAll(opencodeReader).find((each) => each.id === id),
  };
}

test('sees a reply grow in the write-ahead log, and changes neither file', () => {
  const { live, id, refresh, ids } = createRunning();
  refresh();
  live
    .prepare(`UPDATE part SET data = ?, time_updated = time_updated + 1
    WHERE id = (SELECT max(id) FROM part WHERE session_id = ?)`)
    .run('{"type":"text","text":"wombat"}', id);
  const bytes = () => [live.name, `${live.name}-wal`].map((path) => readFileSync(path, 'base64'));
  const before = bytes();
  expect([refresh().updated, ids('wombat')]).toEqual([1, [id]]);
  expect(bytes()).toEqual(before);
});

test('lists each session once when old files lie beside the database', () => {
  const { id, writeJson, readAll, session } = createRunning();
  writeJson(`storage/session/p/${id}`, { title: 'Stale' });
  writeJson('storage/session/p/ses_old', { title: 'Old', directory: '/shop' });
  writeJson('storage/message/ses_old/msg_1', { role: 'user', time: { created: 5 } });
  writeJson('storage/part/msg_1/prt_1', { type: 'text', text: '"say \\"hi\\""' });
  writeJson('storage/part/msg_1/prt_2', { type: 'text', text: 'injected', synthetic: true });
  writeJson('project/x/storage/session/info/ses_old', { title: 'Stale' });
  writeJson('project/x/storage/session/info/ses_older', { title: 'New session - 2025-07-01T10:00:00.000Z' });
  writeJson('project/x/storage/session/message/ses_older/msg_2', { role: 'assistant', path: { cwd: '/x' } });
  const state = { status: 'error', input: { patchText: '*** Update File: a.ts' }, error: 'No match' };
  writeJson('project/x/storage/session/part/ses_older/msg_2/prt_3', {
    type: 'tool',
    tool: 'apply_patch',
    state,
  });

  expect(session().title).not.toBe('Stale');
  expect(readAll(opencodeReader).slice(3)).toMatchObject([
    { id: 'ses_old', title: 'Old', workspace: '/shop', items: [{ text: 'say "hi"', at: 5 }] },
    { id: 'ses_older', title: undefined, workspace: '/x', items: [{}, { title: 'a.ts', status: 'error' }] },
  ]);
});

test('leaves out what was undone', () => {
  const { live, id, refresh, ids, session } = createRunning();
  refresh();
  const messageID = live
    .prepare("SELECT min(message_id) FROM part WHERE data LIKE '%blurhash%'")
    .pluck()
    .get();
  live.prepare('UPDATE session SET revert = ? WHERE id = ?').run(JSON.stringify({ messageID }), id);
  refresh();
  expect([ids('blurhash'), session().lines[0]]).toEqual([[], expect.stringContaining('thumbnails')]);
});

test('reads a sub-agent without listing it, and lists an archived session', () => {
  const { live, id, refresh, session } = createRunning();
  live.prepare("UPDATE session SET time_archived = 1, parent_id = iif(id = ?, 'ses_1', NULL)").run(id);
  expect([refresh().sessions, session().child]).toEqual([14, true]);
});

test('keeps a command that ran in a sub-agent', () => {
  const { writeJson, readAll } = createRunning();
  writeJson('storage/session/p/ses_sub', { directory: '/shop' });
  writeJson('storage/message/ses_sub/msg_1', { role: 'user' });
  writeJson('storage/part/msg_1/prt_1', { type: 'subtask', command: 'audit', prompt: 'Audit the cart' });
  expect(readAll(opencodeReader).find(({ id }) => id === 'ses_sub').lines).toEqual([
    'user: /audit Audit the cart',
  ]);
});
