import { existsSync, readdirSync, utimesSync } from 'node:fs';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { openSnapshots } from '../../../src/workspace/undo/database.ts';
import { TrackerThread } from '../../../src/workspace/undo/tracker-thread.ts';
import { Tracker } from '../../../src/workspace/undo/tracker.ts';
import { createSandbox } from '../../support/sandbox.ts';

vi.mock('node:fs', async (original) => {
  const fs = await original<typeof import('node:fs')>();
  return { ...fs, readdirSync: vi.fn(fs.readdirSync) };
});
afterEach(() => void vi.useRealTimers());

const TURN = { id: 'turn', label: 'turn' };
const DAY_MS = 24 * 3600 * 1000;

function setUp() {
  const sandbox = createSandbox();
  sandbox.write('a', 'old');
  const { workspace, root, env } = sandbox;
  const setup = { session: 'session', workspace, home: root, dataDir: `${root}/data`, env };
  return { sandbox, setup };
}

function openTracker() {
  const tracker = new Tracker({ ...setUp().setup, stop: new Int32Array(1) });
  onTestFinished(() => tracker.close());
  return tracker;
}

test('a folder of over 200,000 files is refused', () => {
  const tracker = openTracker();
  // Each is another spelling of the one real file.
  const spell = (index) => `${index.toString(2).replace(/./g, (bit) => (bit === '1' ? './' : './/'))}a`;
  vi.mocked(readdirSync).mockReturnValueOnce(Array.from({ length: 200_001 }, (_, index) => spell(index)));
  expect(() => tracker.watchWorkspace(TURN)).toThrow('over 200,000 files');
});

test('a snapshot is given up after 30 seconds', () => {
  const tracker = openTracker();
  vi.useFakeTimers({ toFake: ['Date'] });
  vi.mocked(readdirSync).mockImplementationOnce(() => {
    vi.setSystemTime(Date.now() + 30_001);
    return ['a'];
  });
  expect(() => tracker.watchWorkspace(TURN)).toThrow('over 30 seconds');
});

test('old versions go after 30 days or past 1 GiB, current ones stay, and unused stores go', () => {
  const folder = `${createSandbox().root}/undo`;
  const [first, unused] = [openSnapshots(folder, '/one'), openSnapshots(folder, '/two')];
  const use = (hash, size, days) =>
    first.prepare('INSERT INTO uses VALUES (?, ?, ?)').run(hash, size, Date.now() - days * DAY_MS);
  use('current', 1, 31);
  use('expired', 0, 31);
  use('older', 2 ** 29 + 1, 2);
  use('recent', 2 ** 29, 1);
  first.exec("INSERT INTO files VALUES ('a', '', 'current')").close();
  unused.close();
  utimesSync(unused.name, 0, 0);
  const reopened = openSnapshots(folder, '/one');
  expect(reopened.prepare('SELECT hash FROM uses').pluck().all()).toEqual(['current', 'recent']);
  reopened.close();
  expect(existsSync(unused.name)).toBe(false);
});

test('an idle thread ends unless it is watching, and the next one knows what it recorded', async () => {
  const { sandbox, setup } = setUp();
  let isWatching = true;
  const thread = new TrackerThread(setup, () => isWatching);
  onTestFinished(() => thread.release());
  const release = vi.spyOn(thread, 'release');
  vi.useFakeTimers({ toFake: ['setTimeout', 'clearTimeout'] });
  await thread.watchWorkspace(TURN);
  vi.advanceTimersByTime(60_000);
  expect(release).not.toHaveBeenCalled();
  sandbox.write('a', 'new');
  isWatching = false;
  await thread.call('record');
  vi.advanceTimersByTime(60_000);
  expect(release).toHaveBeenCalledOnce();
  await release.mock.results[0].value;
  await thread.revert('undo', ['a']);
  expect(sandbox.read('a')).toBe('old');
});
