import { expect, test } from 'vitest';
import { ClaudeAccount } from '../../src/agents/drivers/claude/account.ts';
import { locatePaths } from '../../src/config/paths.ts';
import { UsageLimitError } from '../../src/system/errors.ts';
import { family, never, spawns } from '../agents/family.ts';
import { fakeAgent } from '../engine/vendor/fake-agent.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn } from '../support/script.ts';
import { openSession } from '../support/session.ts';

// At $3 a million, with 20 tokens of output at $15 a million.
const model = 'claude-sonnet-4-5';
const priced = (reply) => ({ ...reply, inputTokens: 100_000 });
const COST = 0.3003;
let calls = 0;
const keepsGoing = () => priced(call('bash', { command: `echo ${calls++}` }));
const told = (session) => session.items().flatMap((item) => (item.type === 'info' ? item.text : []));

test('the total counts nested sub-agents once, across a restart, and says what has no price', async () => {
  const { start, sandbox } = await family({
    go: inTurn(priced(spawns({ task: 'a' })), priced({ text: 'ok' }), { text: 'ok', inputTokens: 7 }),
    a: inTurn(priced(spawns({ task: 'b' })), priced({ text: 'ok' })),
    b: inTurn(priced({ text: 'ok' })),
  });
  const parent = await start({ yolo: true, model });
  await parent.runsEnded();
  await parent.close();

  const resumed = await openSession(sandbox, { continue: true, model: 'scripted' });
  expect(resumed.all('usage').at(-1).usage).toMatchObject({
    inputTokens: 200_000,
    total: { inputTokens: 500_000, cost: expect.closeTo(5 * COST), estimated: true, partial: false },
  });
  resumed.say('more');
  await resumed.runsEnded();
  resumed.slash('usage');
  await expect
    .poll(() => told(resumed).at(-1))
    .toMatch(/baton#1 · claude-sonnet-4-5 +300,000 +0 +60 +~\$0.90\n/);
  expect(told(resumed).at(-1)).toMatch(/scripted +7 +0 +20 +unknown\n/);
  expect(told(resumed).at(-1)).toMatch(/total +500,007 +0 +120 +~\$1.50 \+ unknown\n/);
});

test('--max-turns lets the last calls finish, holds the queue, and starts again with a message', async () => {
  const { start, requestsOf } = await family({ go: keepsGoing });
  const session = await start({ yolo: true, maxTurns: 2 });
  session.say('later', { when: 'after-run' });
  expect(await session.seen('run-end')).toMatchObject({ outcome: 'failed', limit: 'max-turns' });
  expect(session.results().map(({ status }) => status)).toEqual(['ok', 'ok']);
  expect(session.pending()).toMatchObject([{ text: 'later', state: 'held' }]);
  session.say('go on');
  await session.runsEnded(2);
  expect(requestsOf('go')).toHaveLength(4);
});

test('an answer that reaches a limit stands, and then nothing is sent until more is allowed', async () => {
  const { start, requestsOf } = await family({ go: () => priced({ text: 'ok' }) });
  const session = await start({ model, maxTurns: 1, maxCost: 0.1 });
  expect(await session.seen('run-end')).toMatchObject({ outcome: 'done' });
  session.say('more');
  await session.seen('run-end', ({ limit }) => limit === 'max-cost');
  expect(requestsOf('go')).toHaveLength(1);
  session.slash('max-cost', '$1');
  session.send({ type: 'release' });
  await session.runsEnded(3);
  expect(session.replies()).toEqual(['ok', 'ok']);
});

test('--max-cost counts what a sub-agent spends, and stops them all', async () => {
  const { start, requestsOf } = await family({
    go: inTurn(priced(spawns({ task: 'a', background: true }, { task: 'b' }))),
    a: inTurn(keepsGoing, keepsGoing, never),
    b: never,
  });
  const parent = await start({ yolo: true, model, maxCost: 0.8 });
  expect((await parent.seen('run-end')).error).toContain('Stopped at --max-cost $0.80, with $0.90 spent.');
  await parent.reaches({ 'baton#1': 'stopped', 'baton#2': 'stopped' });
  await expect.poll(() => parent.status().state).toBe('idle');
  expect([requestsOf('go').length, parent.all('run-end').length]).toEqual([1, 1]);
});

test('baton run exits with 1 and says why; a later run has its own limits', async () => {
  const { sandbox } = await family({ go: inTurn(keepsGoing, keepsGoing, 'finished') });
  const stopped = await sandbox.run(['run', '--yolo', '--max-turns', '1', '--max-cost', '5', 'go']);
  expect(stopped.exitCode).toBe(1);
  expect(stopped.stderr).toMatch(/price of scripted is unknown.*Stopped at --max-turns 1\./s);
  expect(await sandbox.run(['run', '--yolo', '-c', 'go on'])).toMatchObject({
    exitCode: 0,
    stdout: 'finished',
  });
});

test.each([
  ['--max-cost', '1,50'],
  ['--max-cost', '0'],
  ['--max-turns', '2.5'],
])('%s %s is refused', async (flag, value) => {
  const { sandbox } = await family({});
  const { exitCode, stderr } = await sandbox.run(['run', flag, value, 'go']);
  expect([exitCode, stderr]).toEqual([2, expect.stringContaining(`${flag} takes`)]);
});

test('the running totals with which Claude Code resumes are not counted again', async () => {
  const totals = (inputTokens, costUSD) => ({ opus: { inputTokens, costUSD } });
  const control = { request: async () => ({ session: { model_usage: totals(100, 1) } }) };
  const accounts = [];
  const account = new ClaudeAccount(
    control,
    { settleUsage: (each) => accounts.push(each) },
    { isResumed: true },
  );
  account.open();
  await new Promise(setImmediate);
  account.hear({ type: 'result', modelUsage: totals(150, 1.5) });
  account.hear({ type: 'result', modelUsage: totals(175, 1.75) });
  expect(accounts).toMatchObject([[{ inputTokens: 50, cost: 0.5 }], [{ inputTokens: 25, cost: 0.25 }]]);
});

/** Takes up to `turns` turns of one call, each of which costs $1. */
function spender(name: string, { turns = 9, reports = 'before', ending = () => {} }) {
  return fakeAgent(
    async ({ listener, signal }) => {
      const report = () => listener.usage({ inputTokens: 10, cost: 1, turn: true });
      for (let turn = 0; turn < turns; turn++) {
        if (reports === 'before') report();
        signal.throwIfAborted();
        listener.callStart({ id: name + turn, name: 'edit', args: {}, title: name });
        listener.callEnd({ callId: name + turn, status: 'ok', output: '' });
        if (reports === 'after') report();
        signal.throwIfAborted();
      }
      ending();
    },
    { name },
  );
}

test.each(['before', 'after', 'never'])(
  'an agent that reports usage %s its calls has all its turns',
  async (reports) => {
    spender('first', { reports });
    const session = await openSession(createSandbox(), { agent: 'first', maxTurns: 3 });
    session.say('go');
    expect(await session.seen('run-end')).toMatchObject({ limit: 'max-turns' });
    expect(session.items().filter(({ status }) => status === 'ok')).toHaveLength(3);
  },
);

test.each([{ maxCost: 3 }, { maxTurns: 3 }])('%o holds across a failover', async (limit) => {
  spender('first', {
    turns: 2,
    ending() {
      throw new UsageLimitError('first has reached its limit.', Date.now() + 3_600_000);
    },
  });
  spender('second', {});
  const sandbox = createSandbox();
  sandbox.write(locatePaths(sandbox.env).configFile, 'fallback: [second]');
  const session = await openSession(sandbox, { agent: 'first', ...limit });
  session.say('go');
  expect((await session.seen('run-end')).limit).toMatch(/^max-/);
  expect(session.all('usage').at(-1).usage.spending).toMatchObject([
    { agent: 'first', cost: 2, estimated: false },
    { agent: 'second', cost: 1, estimated: false },
  ]);
});
