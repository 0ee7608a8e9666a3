import { expect, onTestFinished, test } from 'vitest';
import { goalFeature } from '../../src/features/goal.ts';
import { createSandbox } from '../support/sandbox.ts';
import { Rig } from '../session/rig.ts';

async function pursuing(text = 'green tests') {
  const rig = new Rig(createSandbox().workspace, {
    setUp: ({ host }) => ({ features: [goalFeature(host)] }),
  });
  onTestFinished(() => rig.kill());
  const goal = (argument: string) => rig.send({ type: 'slash', name: 'goal', argument });
  const done = (args: object) => rig.answer('', { calls: [{ id: 'done', name: 'goal_done', args }] });
  const told = () => rig.all('item').findLast(({ item }) => item.type === 'info')?.item.text;
  await goal(text);
  return { rig, goal, done, told };
}

test('the run goes on until goal_done, which then keeps its place in a large window', async () => {
  const { rig, done } = await pursuing();
  const offered = () => rig.requests.at(-1).tools.map(({ name }) => name);
  await rig.answer('Enough.');
  expect(rig.sent.at(-1)).toContain('<goal>\ngreen tests');
  expect(offered()).toContain('goal_done');
  await done({ summary: 'they pass' });
  expect(offered()).toContain('goal_done');
  await rig.answer('Done.');
  expect(rig.all('run-end')).toMatchObject([{ outcome: 'done' }]);
});

test('reminders are counted across a restart, end at the bound, and can be renewed', async () => {
  const { rig, goal, told } = await pursuing();
  for (let round = 0; round < 20; round++) await rig.answer('No.');
  rig.restart();
  await rig.settle();
  expect(told()).toContain('20 of 25');
  await rig.say('go on');
  for (let round = 0; round < 6; round++) await rig.answer('No.');
  expect([rig.status.state, told()]).toEqual(['idle', expect.stringContaining('after 25 reminders')]);
  await goal('resume');
  await rig.answer('No.');
  expect(rig.all('item').at(-1).item.title).toContain('reminder 1 of 25');
});

test.for(['Esc', 'clear', 'giving up'])('after %s, an answer ends the run', async (how) => {
  const { rig, goal, done } = await pursuing();
  if (how === 'Esc') await rig.send({ type: 'interrupt' }).then(() => rig.say('something else'));
  if (how === 'clear') await goal('clear');
  if (how === 'giving up') await done({ summary: 'no key', met: false });
  await rig.answer('Fine.');
  expect(rig.status.state).toBe('idle');
});

test('no reminder is sent while an agent works', async () => {
  const { rig } = await pursuing();
  rig.begin('agent-1', 'agent');
  await rig.answer('Waiting.');
  expect([rig.status.state, rig.requests.length]).toEqual(['parked', 1]);
  await rig.end('agent-1');
  await rig.answer('It reported.');
  expect(rig.sent.at(-1)).toContain('still open');
});

test('a summary carries the goal', async () => {
  const { rig } = await pursuing();
  for (let round = 0; round < 4; round++) await rig.answer('Long. '.repeat(5000));
  await rig.send({ type: 'slash', name: 'compact', argument: '' });
  await rig.answer('More.');
  await rig.answer('The summary.');
  expect(rig.all('item').find(({ item }) => item.type === 'summary')?.item.text).toContain(
    '<goal>\ngreen tests',
  );
});

test('an overlong goal is refused', async () => {
  const { rig, told } = await pursuing('x'.repeat(4001));
  expect([told(), rig.requests]).toEqual([expect.stringContaining('up to 4000'), []]);
});

test('a goal whose message is refused reaches the model in no other way', async () => {
  const { rig, goal, done } = await pursuing();
  await done({ summary: 'they pass' });
  await rig.answer('Done.');
  rig.feature.beforeTurn = async (prompt) => (prompt === 'secret' ? { refusal: 'No.' } : undefined);
  await goal('secret');
  await rig.say('hello');
  await rig.answer('Hello.');
  expect(rig.sent.join()).not.toContain('secret');
  expect(rig.status.state).toBe('idle');
});

test('a refused follow-up does not let the run end with the goal open', async () => {
  const { rig } = await pursuing();
  rig.feature.beforeTurn = async () => ({ refusal: 'No.' });
  await rig.say('tax');
  await rig.answer('Enough.');
  expect(rig.sent.at(-1)).toContain('You stopped with the goal still open.');
});

test('a feature that says stop outranks the goal', async () => {
  const rig = new Rig(createSandbox().workspace, {
    setUp: ({ host }) => ({ features: [{ beforeStop: async () => 'stop' }, goalFeature(host)] }),
  });
  onTestFinished(() => rig.kill());
  await rig.send({ type: 'slash', name: 'goal', argument: 'green tests' });
  await rig.answer('Enough.');
  expect(rig.all('run-end')).toMatchObject([{ outcome: 'done' }]);
});
