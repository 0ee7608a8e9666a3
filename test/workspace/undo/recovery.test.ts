import { createHash } from 'node:crypto';
import { readdirSync, renameSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { openDatabase } from '../../../src/store/database.ts';
import { createWorkspace, revertAll, TURN } from './support.ts';

vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  return { ...fs, renameSync: vi.fn(fs.renameSync) };
});

/** A recorded turn in which a command changed `a` and `b`. */
function afterCommand() {
  const workspace = createWorkspace();
  workspace.shell('echo old | tee a b');
  const tracker = workspace.open();
  tracker.watchWorkspace(TURN);
  workspace.shell('echo new | tee a b');
  tracker.record();
  return { ...workspace, tracker };
}

test('a turn killed in a write and a command is the next to be undone, and says so', () => {
  const { sandbox, shell, open, tree } = createWorkspace();
  shell('echo old | tee finished running seen');
  const [before, killed] = [tree(), open()];
  killed.watchWorkspace(TURN);
  killed.watchFiles(
    TURN,
    ['finished', 'running'].map((name) => `${sandbox.workspace}/${name}`),
  );
  shell('echo new | tee finished running seen');
  killed.noteWritten([`${sandbox.workspace}/finished`]);
  const next = open();
  expect(next.plan('undo')).toMatchObject({
    certain: 1,
    conflicts: [{ name: 'running' }, { name: 'seen' }],
    gap: expect.stringContaining('stopped during this turn'),
  });
  revertAll(next);
  expect([tree(), next.plan('undo')]).toEqual([before, undefined]);
});

test.each([
  ['redo', 'new\nnew\n'],
  ['undo', 'old\nold\n'],
])('after a kill halfway through /undo, /%s gives a whole state', (direction, state) => {
  const { shell, open, tracker } = afterCommand();
  tracker.beginRevert('undo', ['a', 'b']);
  shell('echo new > b');
  revertAll(open(), direction);
  expect(shell('cat a b')).toBe(state);
});

test('a file that a full disk stopped stays whole, and the next /undo restores it', () => {
  const { sandbox, shell, tracker } = afterCommand();
  vi.mocked(renameSync).mockImplementationOnce(() => {
    throw Object.assign(new Error('ENOSPC: no space left on device, rename'), { code: 'ENOSPC' });
  });
  expect(revertAll(tracker).left).toEqual([{ name: 'a', remark: 'no space left on device' }]);
  expect([readdirSync(sandbox.workspace), shell('cat a b')]).toEqual([['a', 'b'], 'new\nold\n']);
  revertAll(tracker);
  expect(shell('cat a b')).toBe('old\nold\n');
  revertAll(tracker, 'redo');
  expect(shell('cat a b')).toBe('new\nnew\n');
});

test('with nobody to ask, what is in doubt is kept and can be undone later', () => {
  const { shell, tracker } = afterCommand();
  tracker.beginRevert('undo', 'later');
  expect(tracker.finishRevert(new Map()).left).toHaveLength(2);
  expect(shell('cat a b')).toBe('new\nnew\n');
  revertAll(tracker);
  expect(shell('cat a b')).toBe('old\nold\n');
});

test('a store in the first format opens, and its turns are asked about', () => {
  const { sandbox, dataDir, open } = createWorkspace();
  const name = createHash('sha256').update(sandbox.workspace).digest('hex').slice(0, 24);
  const old = openDatabase(`${dataDir}/undo/${name}.db`, [
    `CREATE TABLE blobs (hash TEXT PRIMARY KEY, bytes BLOB NOT NULL);
    CREATE TABLE uses (hash TEXT PRIMARY KEY, size INTEGER NOT NULL, at INTEGER NOT NULL) WITHOUT ROWID;
    CREATE TABLE files (path TEXT PRIMARY KEY, stamp TEXT NOT NULL, hash TEXT NOT NULL) WITHOUT ROWID;
    CREATE TABLE turns (seq INTEGER PRIMARY KEY, session TEXT NOT NULL, id TEXT NOT NULL, stack TEXT NOT NULL,
      label TEXT NOT NULL, changes TEXT NOT NULL, at INTEGER NOT NULL, UNIQUE (session, id));`,
  ]);
  const changes = JSON.stringify([{ path: `${sandbox.workspace}/a`, before: { mode: 0o100644, hash: 'h' } }]);
  old.prepare("INSERT INTO blobs VALUES ('h', ?)").run(Buffer.from('old'));
  old.prepare("INSERT INTO turns VALUES (1, 'session', 't', 'undo', 'go', ?, ?)").run(changes, Date.now());
  old.close();
  const tracker = open();
  expect(tracker.plan('undo').conflicts).toMatchObject([{ name: 'a' }]);
  revertAll(tracker);
  expect(sandbox.read('a')).toBe('old');
});

test('a file that was written and then removed by a command leaves nothing to undo', () => {
  const { sandbox, shell, open } = createWorkspace();
  const [tracker, paths] = [open(), [`${sandbox.workspace}/scratch`]];
  tracker.watchWorkspace(TURN);
  tracker.watchFiles(TURN, paths);
  shell('touch scratch');
  tracker.noteWritten(paths);
  shell('rm scratch');
  tracker.record();
  expect(tracker.plan('undo')).toBeUndefined();
});
