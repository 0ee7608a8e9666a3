import { afterEach, expect, test, vi } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn, lastText } from '../support/script.ts';
import { openSession } from '../support/session.ts';

afterEach(() => vi.useRealTimers());

const gatedJob = call('bash', { command: 'until [ -e go ]; do sleep 0.05; done', background: true });

test('a wake-up survives a restart, and then starts a run of its own', async () => {
  const sandbox = createSandbox();
  const wakeup = call('schedule_wakeup', { delay_seconds: 3600, prompt: 'check the deploy' });
  const model = await sandbox.useModel(inTurn(wakeup, 'Later, then.', 'It is up.'));
  const before = await openSession(sandbox);
  before.say('remind yourself');
  await before.runsEnded();
  await before.close();

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_600_000, shouldAdvanceTime: true });
  const after = await openSession(sandbox, { continue: true });
  await after.runsEnded();
  expect(lastText(model.requests[2])).toMatch(/<wakeup>\ncheck the deploy/);
  expect(after.pending()).toEqual([]);
});

test('a poll is dropped when its work ends, not when the user speaks, and a reminder stays', async () => {
  const sandbox = createSandbox();
  const poll = call('schedule_wakeup', { delay_seconds: 600, prompt: 'poll' });
  const reminder = call('schedule_wakeup', { delay_seconds: 600, prompt: 'reminder', polling: false });
  await sandbox.useModel(inTurn(gatedJob, poll, reminder, 'Waiting.', 'Still waiting.', 'Done.'));
  const session = await openSession(sandbox, { yolo: true });
  const pending = () => session.pending().map(({ text }) => text);
  session.say('build');
  await session.seen('reply');
  session.say('and?');
  await session.seen('reply', ({ text }) => text === 'Still waiting.');
  expect(pending()).toEqual(['poll', 'reminder']);

  sandbox.write('go', '');
  await session.runsEnded();
  expect(pending()).toEqual(['reminder']);
});

test('baton run waits for a wake-up that is near, with the delay raised to its minimum', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(
    inTurn(call('schedule_wakeup', { delay_seconds: 0 }), 'Soon.', 'Awake.'),
  );
  expect(await sandbox.run(['run', 'go'])).toMatchObject({ exitCode: 0, stdout: 'Soon.\nAwake.' });
  expect(lastText(model.requests[1])).toContain('in 5 seconds');
  expect(lastText(model.requests[2])).toContain('continue');
});

test('baton run leaves a distant wake-up with the session', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(call('schedule_wakeup', { delay_seconds: 9000 }), 'Later.'));
  expect(await sandbox.run(['run', 'go'])).toMatchObject({
    exitCode: 0,
    stderr: expect.stringContaining('past --wait'),
  });
});

test('baton run gives up on a job that outlasts --wait', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(gatedJob, 'Started.'));
  const { exitCode, stdout, stderr } = await sandbox.run(['run', '--yolo', '--wait', '0', 'go']);
  expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: 'Started.' });
  expect(stderr).toContain('stopped job-1');
});
