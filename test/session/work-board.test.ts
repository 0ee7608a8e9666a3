import { expect, test } from 'vitest';
import { z } from 'zod';
import { midRun } from './rig.ts';

test('work that ends in one transaction is all stored as ended', async () => {
  const rig = await midRun();
  const { host } = rig.session;
  for (const id of ['a', 'b']) rig.begin(id, 'job');
  host.atomically(() => ['a', 'b'].forEach((id) => host.work.end(id, { state: 'done' })));
  rig.restart();
  expect(rig.session.host.work.list().map(({ state }) => state)).toEqual(['done', 'done']);
});

test('work whose start is rolled back is never shown', async () => {
  const rig = await midRun();
  const start = () => {
    rig.begin('a', 'job');
    throw new Error('refused');
  };
  expect(() => rig.session.host.atomically(start)).toThrow('refused');
  expect(rig.all('work').flatMap(({ work }) => work)).toEqual([]);
});

test('a message that work cannot take is rejected under its id', async () => {
  const rig = await midRun();
  await rig.send({ type: 'message-work', id: 'baton#9', text: 'hurry', messageId: 'm' });
  expect(rig.all('rejected')).toMatchObject([{ id: 'm', reason: expect.stringContaining('baton#9') }]);
});

test('an unreadable record of work is set aside, with one warning', async () => {
  const rig = await midRun();
  rig.record.slot('work', z.string()).set('nonsense');
  rig.restart();
  rig.restart();
  const texts = rig.all('session')[0].items.map(({ text }) => text);
  expect(texts).toEqual(['go', expect.stringContaining('"work" record could not be read')]);
});
