import { expect, test } from 'vitest';
import { call, inTurn, lastText, occurrences } from '../support/script.ts';
import { family, never, spawns } from './family.ts';

const handle = 'baton#1';
const inBackground = spawns({ task: 'a', background: true });

test.each([
  ['agent_spawn', [spawns({ task: 'a' })]],
  ['agent_wait', [inBackground, call('agent_wait', { handle })]],
])('a follow-up is answered during %s, and the next wait lasts until the child ends', async (_, steps) => {
  const answer = Promise.withResolvers<object>();
  const { start, requestsOf } = await family({
    go: inTurn(...steps, call('agent_wait', { handle }), 'ok'),
    a: () => answer.promise,
  });
  const parent = await start();
  await expect.poll(() => [requestsOf('go').length, requestsOf('a').length]).toEqual([steps.length, 1]);
  parent.say('how is it going?');
  await expect.poll(() => lastText(requestsOf('go').at(-1))).toContain('how is it going?');
  answer.resolve({ text: 'forty-two' });
  await parent.runsEnded();
  expect(parent.results().at(-1).output).toContain('forty-two');
  expect(parent.notices()).toEqual([]);
});

test('a working child can be looked at and stopped, with no notice after', async () => {
  const { start } = await family({
    go: inTurn(inBackground, call('agent_output', { handle }), call('agent_stop', { handle }), 'ok'),
    a: never,
  });
  const parent = await start();
  await parent.runsEnded();
  expect(parent.results().slice(1)).toMatchObject([
    { output: expect.stringContaining('baton#1 · running') },
    { status: 'ok', output: expect.stringContaining('[baton#1 stopped]') },
  ]);
  expect([...parent.notices(), ...parent.pending()]).toEqual([]);
});

test('a task that a restart cut off before the child stored it is sent again, once', async () => {
  const { start, configure, requestsOf } = await family({
    go: inTurn(
      spawns({ task: 'b', background: true }, { task: 'count pears', background: true }),
      'Waiting.',
      call('agent_message', { handle: 'baton#2', text: 'wake up' }),
      'ok',
    ),
    'count pears': () => ({ text: 'done' }),
    b: never,
  });
  configure('config.yaml', 'max_agents: 1');
  const first = await start();
  await first.seen('reply');
  await first.close();
  const second = await start({ yolo: true, continue: true }, 'again');
  await second.reaches({ 'baton#2': 'done' });
  const said = JSON.stringify(requestsOf('count pears').at(-1).raw.messages);
  expect([occurrences(said, 'count pears'), occurrences(said, 'wake up')]).toEqual([1, 1]);
});

test('a fork does not continue the children of the original', async () => {
  const { start, requestsOf } = await family({
    go: inTurn(spawns({ task: 'a' }), 'ok', call('agent_message', { handle, text: 'more' }), 'ok'),
    a: inTurn('fine'),
  });
  const original = await start();
  await original.runsEnded();
  const fork = await start({ yolo: true, continue: true, fork: true }, 'again');
  await fork.runsEnded();
  expect(fork.results().at(-1)).toMatchObject({ name: 'agent_message', status: 'error' });
  expect(requestsOf('a')).toHaveLength(1);
});
