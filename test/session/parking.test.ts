import { expect, test } from 'vitest';
import { midRun } from './rig.ts';

test('a parked run says what it waits for, and shows its answer but not its reasoning', async () => {
  const rig = await midRun();
  rig.begin('child', 'agent');
  rig.begin('build', 'job');
  await rig.answer('Waiting.', { reasoning: 'private' });
  expect(rig.status).toEqual({ state: 'parked', detail: 'parked on 1 agent and 1 job' });
  expect(rig.all('reply')).toEqual([{ type: 'reply', text: 'Waiting.', parked: true }]);
});

test('an empty parked reply shows nothing, and a final answer equal to the parked one shows once', async () => {
  const rig = await midRun();
  for (const id of ['one', 'two']) rig.begin(id, 'agent');
  await rig.answer('', { reasoning: 'private' });
  await rig.end('one');
  await rig.answer('All is well.');
  await rig.end('two');
  await rig.answer('All is well.');
  expect(rig.all('reply').map(({ text }) => text)).toEqual(['All is well.']);
  expect(rig.all('run-end')).toMatchObject([{ outcome: 'done' }]);
});

test('a question asked while parked gets its answer, even the same one', async () => {
  const rig = await midRun();
  rig.begin('child', 'agent');
  await rig.answer('Waiting.');
  await rig.say('and?');
  await rig.answer('Waiting.');
  expect(rig.all('reply')).toHaveLength(2);
});

test('two children that finish during the last model call both report, once', async () => {
  const rig = await midRun();
  for (const id of ['one', 'two']) rig.begin(id, 'agent');
  for (const id of ['one', 'two']) await rig.end(id);
  await rig.answer('Waiting.');
  await rig.answer('Both done.');
  expect(rig.sent).toEqual(['go', 'Waiting.', 'one ended', 'two ended']);
  expect(rig.status.state).toBe('idle');
});

test('nothing parks on a service', async () => {
  const rig = await midRun();
  rig.begin('server', 'service');
  await rig.answer('It is up.');
  expect(rig.status.state).toBe('idle');
});

test('the after-run queue waits for agents, but not for shell jobs', async () => {
  const rig = await midRun();
  rig.begin('child', 'agent');
  rig.begin('build', 'job');
  await rig.say('afterwards', { when: 'after-run' });
  await rig.answer('Waiting.');
  await rig.end('child');
  expect(rig.sent).not.toContain('afterwards');
  await rig.answer('Only the build is left.');
  expect(rig.sent.at(-1)).toBe('afterwards');
});

test('after a crash the model is told which work was cut off, and each open call has a result', async () => {
  const rig = await midRun();
  rig.begin('child', 'agent');
  await rig.callTools(1);
  rig.restart();
  await rig.say('go on');
  expect(rig.sent.slice(2)).toEqual([
    expect.stringContaining('may have partly run'),
    expect.stringMatching(/cut off.*child \(agent\)/s),
    'go on',
  ]);
  await rig.answer('Done.');
  expect(rig.status.state).toBe('idle');
});

test('a run parked on a job compacts, and a message sent meanwhile is delivered once', async () => {
  const rig = await midRun();
  rig.begin('build', 'job');
  for (const turn of [1, 2, 3, 4, 5]) {
    await rig.answer(`answer ${turn}`);
    await rig.say(`question ${turn}`);
  }
  await rig.answer('Waiting.');
  await rig.send({ type: 'slash', name: 'compact', argument: '' });
  expect(rig.status.detail).toBe('compacting');
  await rig.say('meanwhile');
  await rig.answer('The summary.');
  expect(rig.sent[0]).toContain('The summary.');
  expect(rig.sent.slice(-2)).toEqual(['Waiting.', 'meanwhile']);
});
