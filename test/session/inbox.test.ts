import { expect, onTestFinished, test } from 'vitest';
import { midRun, Rig } from './rig.ts';
import { createSandbox } from '../support/sandbox.ts';
import { UserError } from '../../src/system/errors.ts';

const queued = { when: 'after-run' } as const;
const states = (rig: Rig) => rig.pending.map(({ text, state }) => `${text}: ${state}`);

test('a steer follows the results of the running tools, and a queued message the final answer', async () => {
  const rig = await midRun();
  await rig.callTools(2);
  await rig.say('afterwards', queued);
  await rig.say('steer');
  await rig.finishTool({ output: 'one' });
  await rig.finishTool({ output: 'two' });
  expect(rig.sent).toEqual(['go', '', 'one', 'two', 'steer']);
  await rig.answer('final');
  expect(rig.sent).toEqual(['go', '', 'one', 'two', 'steer', 'final', 'afterwards']);
});

test('a message is announced as delivered when it leaves the inbox, and again if it is sent again', async () => {
  const rig = await midRun();
  await rig.say('waiting');
  await rig.say('waiting');
  await rig.say('unwanted');
  await rig.send({ type: 'drop', id: 'unwanted' });
  const announced = [
    { type: 'delivered', id: 'go' },
    { type: 'delivered', id: 'unwanted', dropped: true },
  ];
  expect(rig.all('delivered')).toEqual(announced);
  rig.restart();
  for (const text of ['go', 'unwanted', 'waiting']) await rig.say(text);
  expect(rig.all('delivered')).toEqual(announced);
});

test('a message sent during the last model call starts a turn ahead of the queue, and shows once', async () => {
  const rig = await midRun();
  await rig.say('afterwards', queued);
  await rig.say('late');
  await rig.answer('final');
  expect(rig.sent).toEqual(['go', 'final', 'late']);
  expect(rig.all('item').filter(({ item }) => item.id === 'late')).toHaveLength(1);
});

test('a message sent during a retry wait is delivered unprompted', async () => {
  const rig = await midRun();
  rig.requests[0].onRetry({ attempt: 1, attempts: 3, waitMs: 2000, reason: 'overloaded' });
  await rig.say('late');
  expect(rig.status.detail).toContain('overloaded');
  await rig.answer('final');
  expect(rig.sent).toEqual(['go', 'final', 'late']);
});

test('waiting messages can be edited in place, dropped and reordered while the run goes on', async () => {
  const rig = await midRun();
  for (const text of ['A', 'B', 'C', 'D']) await rig.say(text);
  await rig.send({ type: 'edit', id: 'B', text: 'new B' });
  await rig.send({ type: 'drop', id: 'C' });
  await rig.send({ type: 'move', id: 'D', by: -1 });
  await rig.answer('final');
  expect(rig.sent).toEqual(['go', 'final', 'A', 'D', 'new B']);
  expect(rig.all('run-end')).toEqual([]);
});

test.each([
  ['an interrupt', (rig: Rig) => rig.send({ type: 'interrupt' })],
  ['a crash', (rig: Rig) => (rig.restart(), rig.settle())],
])(
  'after %s messages are held, and then go ahead of what is typed, in their own turns',
  async (_name, cutOff) => {
    const rig = await midRun();
    await rig.say('steer');
    await rig.say('afterwards', queued);
    await cutOff(rig);
    expect(states(rig)).toEqual(['steer: held', 'afterwards: held']);
    expect(rig.status.state).toBe('idle');
    await rig.say('typed');
    expect(rig.sent).toEqual(['go', 'steer']);
    await rig.answer('one');
    await rig.answer('two');
    expect(rig.sent).toEqual(['go', 'steer', 'one', 'afterwards', 'two', 'typed']);
  },
);

test('held messages can be sent with nothing added', async () => {
  const rig = await midRun();
  await rig.say('steer');
  await rig.send({ type: 'interrupt' });
  await rig.send({ type: 'release' });
  expect(rig.sent).toEqual(['go', 'steer']);
});

test('released queued messages are answered one at a time', async () => {
  const rig = await midRun();
  for (const text of ['A', 'B']) await rig.say(text, queued);
  await rig.send({ type: 'interrupt' });
  await rig.send({ type: 'release' });
  expect(rig.sent).toEqual(['go', 'A']);
  expect(states(rig)).toEqual(['B: waiting']);
});

test('a message sent just after an interrupt is not held', async () => {
  const rig = await midRun();
  void rig.send({ type: 'interrupt' });
  await rig.say('instead');
  expect(rig.sent).toEqual(['go', 'instead']);
});

test('a failed run holds the messages that were to follow it', async () => {
  const rig = await midRun();
  await rig.say('deploy', queued);
  rig.modelCalls.shift().reject(new UserError('refused'));
  await rig.settle();
  expect(states(rig)).toEqual(['deploy: held']);
  expect(rig.all('run-end')).toMatchObject([{ outcome: 'failed', error: 'refused' }]);
});

test('a notice whose result the model has read is dropped', async () => {
  const rig = await midRun();
  rig.begin('job', 'job');
  await rig.callTools(1);
  await rig.end('job');
  await rig.finishTool({ output: 'its log', consumes: ['job ended'] });
  await rig.answer('final');
  expect(rig.sent).toEqual(['go', '', 'its log']);
  expect(rig.status.state).toBe('idle');
});

test("after an interrupt a notice waits for the user's next message", async () => {
  const rig = await midRun();
  rig.begin('child', 'agent');
  await rig.send({ type: 'interrupt' });
  await rig.end('child');
  expect(rig.requests).toHaveLength(1);
  await rig.say('well?');
  expect(rig.sent).toEqual(['go', 'child ended', 'well?']);
});

test('a notice that waits for the first message does not become the title', async () => {
  const rig = new Rig(createSandbox().workspace);
  onTestFinished(() => rig.kill());
  rig.session.host.post({ id: 'hook', kind: 'notice', text: 'The branch is main.' }, { quiet: true });
  await rig.say('fix the cart');
  expect(rig.session.host.info.title).toBe('fix the cart');
});
