import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { loopsFeature } from '../../src/features/loops.ts';
import { createSandbox } from '../support/sandbox.ts';
import { Rig } from '../session/rig.ts';

afterEach(() => vi.useRealTimers());

function open() {
  vi.useFakeTimers({ toFake: ['Date', 'setTimeout', 'clearTimeout'] });
  const rig = new Rig(createSandbox().workspace, { setUp: (parts) => ({ features: [loopsFeature(parts)] }) });
  onTestFinished(() => rig.kill());
  return {
    rig,
    loop: (argument: string) => rig.send({ type: 'slash', name: 'loop', argument }),
    pass: (minutes: number) => vi.advanceTimersByTimeAsync(minutes * 60_000).then(() => rig.settle()),
    told: () => rig.all('item').findLast(({ item }) => item.type === 'info')?.item.text,
  };
}

test('a loop runs at once, and again an interval after each answer, until it is stopped', async () => {
  const { rig, loop, pass, told } = open();
  await loop('1h30m check CI');
  await pass(500);
  await rig.answer('Red.');
  await pass(89);
  expect(rig.requests).toHaveLength(1);
  await pass(1);
  expect(rig.sent).toEqual(['check CI', 'Red.', 'check CI']);
  await loop('list');
  expect(told()).toBe('loop 1, every 1h30m: check CI · 2 of 500 runs');
  await loop('stop 1');
  await rig.answer('Green.');
  expect(rig.pending).toEqual([]);
});

test('one repeat waits for a long run to end', async () => {
  const { rig, loop, pass } = open();
  await rig.say('work');
  await loop('1m check');
  await pass(60);
  await rig.callTools(1);
  await rig.finishTool();
  expect([rig.pending.length, rig.sent.at(-1)]).toEqual([1, 'result']);
  await rig.answer('Worked.');
  expect([rig.pending.length, rig.sent.at(-1)]).toEqual([0, 'check']);
});

test('a loop repeats while the run is parked on a job', async () => {
  const { rig, loop, pass } = open();
  await loop('1m check');
  rig.begin('job-1', 'job');
  await rig.answer('Still building.');
  await pass(1);
  expect(rig.requests).toHaveLength(2);
});

test.for(['waiting', 'running'])('a loop survives a crash while %s', async (state) => {
  const { rig, loop, pass } = open();
  await loop('5m check');
  if (state === 'waiting') await rig.answer('Fine.');
  rig.restart();
  await pass(60);
  expect([rig.requests.length, rig.pending]).toEqual([2, []]);
});

test('dropping its wake-up ends that loop alone', async () => {
  const { rig, loop, told } = open();
  await loop('5m first');
  await loop('5m second');
  await rig.answer('One.');
  await rig.answer('Two.');
  await rig.send({ type: 'drop', id: rig.pending[0].id });
  await loop('');
  expect(told()).toBe('loop 2, every 5m: second · 1 of 500 runs');
});

test('a loop ends by itself at the limit', async () => {
  const { rig, loop, pass, told } = open();
  await loop('1m check');
  for (let run = 0; run < 500; run++) await rig.answer('Fine.').then(() => pass(1));
  expect([told(), rig.status.state]).toEqual([expect.stringContaining('after 500 runs'), 'idle']);
});

test.for([
  ['soon check', 'not an interval'],
  ['1s check', 'from 10s to 24h'],
  ['2d check', 'from 10s to 24h'],
  ['5m', 'Say what to repeat'],
  ['stop 3', 'no such loop'],
])('/loop %s is refused', async ([argument, reason]) => {
  const { rig, loop, told } = open();
  await loop(argument);
  expect([told(), rig.requests]).toEqual([expect.stringContaining(reason), []]);
});
