import { expect, onTestFinished, test, vi } from 'vitest';
import { locatePaths } from '../../../src/config/paths.ts';
import { UsageLimitError } from '../../../src/system/errors.ts';
import { fakeAgent } from '../../engine/vendor/fake-agent.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { openSession } from '../../support/session.ts';

const HOUR = 3_600_000;

/** A session that has gone to `first`, which is at its limit for an hour. */
async function atLimit(settings: (url: string) => string) {
  const resetsAt = Date.now() + HOUR;
  const first = fakeAgent(
    async ({ listener }) => {
      if (Date.now() < resetsAt) throw new UsageLimitError('Spent.', resetsAt);
      listener.delta('text', 'first is back');
    },
    { name: 'first' },
  );
  const second = fakeAgent(async ({ listener }) => listener.delta('text', 'second answers'), {
    name: 'second',
  });
  const sandbox = createSandbox();
  const model = await sandbox.useModel(() => ({ text: 'ok' }));
  const configure = (text: string) => sandbox.write(locatePaths(sandbox.env).configFile, text);
  configure(settings(model.url));
  const session = await openSession(sandbox, { agent: 'first' });
  session.say('fix the total');
  return { first, second, sandbox, model, session, configure };
}

const withProfile = (url) => `fallback: [local]\nprofiles: {Local: {model: small, base_url: "${url}/v1"}}`;

test.each(['second', 'Second', 'nobody, SECOND', '[Wait, Second]'])(
  'fallback: %s is understood',
  async (text) => {
    const { session, second } = await atLimit(() => `fallback: ${text}`);
    await session.runsEnded();
    expect(session.replies()).toEqual(['second answers']);
    expect(second.turns[0]).not.toContain('(baton)');
  },
);

test.each([{ agent: 'first' }, {}])(
  '-c with %o finds the session, and keeps --model from the stand-in',
  async (flags) => {
    const { session, sandbox, second } = await atLimit(() => 'fallback: [second]');
    await session.runsEnded();
    await session.close();
    const resumed = await openSession(sandbox, { continue: true, model: 'opus', ...flags });
    resumed.say('more');
    await resumed.runsEnded();
    expect(second.turns.at(-1)).toBe('more');
    expect(second.terms.at(-1).model).toBeUndefined();
  },
);

test('/new starts with the first agent, not its stand-in', async () => {
  const { session } = await atLimit(() => 'fallback: [second]');
  await session.runsEnded();
  session.slash('new');
  await expect.poll(() => session.all('session')).toHaveLength(2);
  expect(session.all('session')[1].info.agent).toBe('first');
});

test('a fork keeps the profile that stands in, and goes back after the reset', async () => {
  const { session, sandbox, model, first } = await atLimit(withProfile);
  await session.runsEnded();
  await session.close();
  const fork = await openSession(sandbox, { continue: true, fork: true });
  fork.say('more');
  await fork.runsEnded();
  expect(model.requests.map(({ raw }) => raw.model)).toEqual(['small', 'small']);

  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 2 * HOUR, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  fork.say('last');
  await fork.runsEnded(2);
  expect(first.turns.at(-1)).toMatch(/fix the total.*more.*last$/s);
});

test("a profile that is removed while it stands in gives way to the next, not to baton's own model", async () => {
  const { session, sandbox, model, configure } = await atLimit(withProfile);
  await session.runsEnded();
  await session.close();
  configure('fallback: [second]');
  const resumed = await openSession(sandbox, { continue: true });
  resumed.say('more');
  await resumed.runsEnded();
  expect(resumed.replies()).toEqual(['second answers']);
  expect(model.requests).toHaveLength(1);
});

test('Stop says how to go on, and /handoff does so even after a restart', async () => {
  const { session, sandbox, second } = await atLimit(() => '');
  const { question } = await session.seen('question');
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'stop' } });
  expect((await session.seen('run-end')).error).toMatch(/Stopped\. .*\/handoff/);
  await session.close();
  const resumed = await openSession(sandbox, { continue: true });
  resumed.slash('handoff', 'Second');
  await resumed.runsEnded();
  expect(second.turns).toEqual([expect.stringMatching(/fix the total.*cut off/s)]);
});

test('the stand-in is held to plan mode', async () => {
  const { session, sandbox, second, configure } = await atLimit(() => '');
  await session.seen('question');
  await session.close();
  configure('fallback: [second]');
  const planning = await openSession(sandbox, { agent: 'first', approval: 'plan' });
  planning.say('plan the fix');
  const { question } = await planning.seen('question');
  expect(JSON.stringify(question)).toContain('second answers');
  expect(second.terms.map(({ approval }) => approval)).toEqual(['plan']);
});

test("a profile with a small window takes over another agent's long turn", async () => {
  fakeAgent(
    async ({ listener }) => {
      for (let n = 0; n < 60; n++) {
        listener.callStart({ id: `c${n}`, name: 'bash', args: { command: `cat ${n}` }, title: `cat ${n}` });
        listener.callEnd({ callId: `c${n}`, status: 'ok', output: `line of file ${n}\n`.repeat(500) });
      }
      throw new UsageLimitError('Spent.');
    },
    { name: 'first' },
  );
  const sandbox = createSandbox();
  const model = await sandbox.useModel(() => ({ text: 'ok' }));
  sandbox.write(
    locatePaths(sandbox.env).configFile,
    `fallback: local\nprofiles: {local: {model: small, context_window: 16000, base_url: "${model.url}/v1"}}`,
  );
  const session = await openSession(sandbox, { agent: 'first' });
  session.say('fix the total');
  expect(await session.seen('run-end')).toMatchObject({ outcome: 'done' });
  const requests = model.requests.map(({ raw }) => JSON.stringify(raw));
  expect(Math.max(...requests.map(({ length }) => length))).toBeLessThan(16_000 * 4);
  expect(requests.at(-1)).toContain('fix the total');
});
