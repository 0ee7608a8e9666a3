import Sqlite from 'better-sqlite3';
import { expect, test, vi } from 'vitest';
import { midRun } from './rig.ts';

const LARGE = 'x'.repeat(100_000);

/** The limit belongs to a connection, so it has to be set on the store's own. */
async function midRunOnFullDisk() {
  const pragma = vi.spyOn(Sqlite.prototype, 'pragma');
  const rig = await midRun();
  const [database] = pragma.mock.contexts;
  pragma.mockRestore();
  await rig.say('afterwards', { when: 'after-run' });
  database.pragma('max_page_count = 1');
  return { rig, database, freeSpace: () => database.pragma('max_page_count = 1000000') };
}

test('a message that does not fit is refused with a remedy, and can be sent again', async () => {
  const { rig, freeSpace } = await midRunOnFullDisk();
  await rig.say(LARGE, { id: 'large' });
  expect(rig.all('rejected')).toMatchObject([{ id: 'large', reason: expect.stringMatching(/full\. Free/) }]);
  expect(rig.pending.map(({ id }) => id)).toEqual(['afterwards']);
  freeSpace();
  await rig.say(LARGE, { id: 'large' });
  await rig.answer('final');
  expect(rig.sent).toEqual(['go', 'final', LARGE]);
});

test('a result that does not fit ends the run, and leaves the call answered and the queue whole', async () => {
  const { rig, freeSpace } = await midRunOnFullDisk();
  await rig.callTools(1);
  await rig.finishTool({ output: LARGE });
  expect(rig.all('run-end')).toMatchObject([{ error: expect.stringContaining('the disk is full') }]);
  freeSpace();
  await rig.send({ type: 'release' });
  expect(rig.sent).toEqual(['go', '', expect.stringContaining('may have run'), 'afterwards']);
});

test('when nothing at all can be written, the error is shown once and the messages are held', async () => {
  const { rig, database } = await midRunOnFullDisk();
  await rig.say('steer');
  database.pragma('query_only = ON');
  await rig.answer('final');
  expect(rig.all('item').filter(({ item }) => item.type === 'info')).toHaveLength(1);
  expect(rig.pending.map(({ state }) => state)).toEqual(['held', 'held']);
  database.pragma('query_only = OFF');
  await rig.send({ type: 'release' });
  await rig.answer('done');
  expect(rig.sent).toEqual(['go', 'steer', 'done', 'afterwards']);
});
