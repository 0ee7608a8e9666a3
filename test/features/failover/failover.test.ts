import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { locatePaths } from '../../../src/config/paths.ts';
import { withLimit } from '../../../src/features/failover/limits.ts';
import { summarize } from '../../../src/host/summary.ts';
import { EMPTY_VIEW, reduceView } from '../../../src/protocol/session-view.ts';
import { UsageLimitError, UserError } from '../../../src/system/errors.ts';
import { fakeAgent } from '../../engine/vendor/fake-agent.ts';
import { PNG } from '../../support/images.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { call, occurrences } from '../../support/script.ts';
import { openSession } from '../../support/session.ts';
import { usageLimit } from '../../support/usage-limit.ts';

const HOUR = 3_600_000;
const PIXEL = { mediaType: 'image/png', base64: PNG.toString('base64') };

function sandboxWith(settings = '') {
  const sandbox = createSandbox();
  const { configFile } = locatePaths(sandbox.env);
  sandbox.write(configFile, settings);
  return { ...sandbox, configFile };
}

/** Moves the clock on, and leaves timers alone. */
function travel(ms: number) {
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + ms, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
}

/** An agent that does one call and meets its limit, until the limit's time. */
function limitedAgent(name = 'first', resetsAt = Date.now() + HOUR, before = async () => {}) {
  return fakeAgent(
    async ({ listener }) => {
      if (Date.now() >= resetsAt) return listener.delta('text', `${name} is back`);
      listener.callStart({ id: `${name}-1`, name: 'edit', args: { path: 'cart.js' }, title: 'cart.js' });
      listener.callEnd({ callId: `${name}-1`, status: 'ok', output: 'edited' });
      await before();
      throw new UsageLimitError(`${name} has reached its limit.`, resetsAt);
    },
    { name },
  );
}

const standIn = (name = 'second') =>
  fakeAgent(async ({ listener }) => listener.delta('text', `${name} answers`), { name, takesImages: true });

async function answer(session, title: RegExp, id: string) {
  const { question } = await session.seen('question', ({ question }) => title.test(question.title));
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id } });
  return question;
}

const listed = (session) => summarize(session.events.reduce(reduceView, EMPTY_VIEW));

test('the fallback gets the request, its image, what was done and the waiting messages, once and in order', async () => {
  const typed = Promise.withResolvers<void>();
  const first = limitedAgent('first', Date.now() + HOUR, () => typed.promise);
  const second = standIn();
  const session = await openSession(sandboxWith('fallback: [second]'), { agent: 'first' });
  session.say('fix the total', { images: [PIXEL] });
  await session.seen('item', ({ item }) => item.type === 'tool');
  session.say('and round it');
  session.say('then commit', { when: 'after-run' });
  typed.resolve();
  await session.runsEnded();

  expect(session.all('run-end')).toEqual([{ type: 'run-end', outcome: 'done' }]);
  expect(second.turns[0]).toMatch(/fix the total.*path: cart\.js.*and round it.*cut off/s);
  expect(second.turns.slice(1)).toEqual(['then commit']);
  expect(second.images).toEqual([PIXEL]);
  expect(session.items().flatMap((item) => (item.type === 'user' ? item.text : []))).toEqual([
    'fix the total',
    'and round it',
    'then commit',
  ]);
  expect(session.all('session')).toHaveLength(1);
  expect(session.all('question')).toEqual([]);
  expect(first.open).toBe(0);
});

test('after the reset the first agent resumes its own session, and is told only what it missed', async () => {
  const first = limitedAgent();
  standIn();
  const sandbox = sandboxWith('fallback: [second]');
  const before = await openSession(sandbox, { agent: 'first' });
  before.say('fix the total');
  await before.runsEnded();
  before.say('use cents');
  await before.runsEnded(2);
  expect(first.turns).toHaveLength(1);
  await before.close();

  travel(2 * HOUR);
  const session = await openSession(sandbox, { continue: true });
  session.say('now the tax');
  await session.runsEnded();
  session.say('thanks');
  await session.runsEnded(2);

  expect(first.terms.at(-1).resume).toBe('own-1');
  expect(first.turns[1]).toMatch(/While you were away.*use cents.*second answers.*now the tax$/s);
  expect(first.turns[1]).not.toContain('cart.js');
  expect(first.turns[2]).toBe('thanks');
});

test('with no setting it asks, and sends nothing elsewhere until told; the answer can be kept', async () => {
  limitedAgent();
  const second = standIn();
  const sandbox = sandboxWith();
  const session = await openSession(sandbox, { agent: 'first' });
  session.say('go');
  const { question } = await session.seen('question');
  expect(question.title).toMatch(/^first has reached its limit\. It resets .*at \d\d:\d\d\.$/);
  expect(question.choices.map(({ id }) => id)).toEqual(['second', 'wait', 'stop']);
  expect(second.terms).toEqual([]);

  await answer(session, /limit/, 'second');
  await answer(session, /from now on/, 'always');
  await session.runsEnded();
  expect(session.replies()).toEqual(['second answers']);
  expect(sandbox.read(sandbox.configFile)).toMatch(/fallback:\W+second/);
});

test('a project that is not trusted cannot send the conversation elsewhere', async () => {
  limitedAgent();
  const second = standIn();
  const sandbox = sandboxWith();
  sandbox.write('.baton/config.yaml', 'fallback: [second]');
  const session = await openSession(sandbox, { agent: 'first' });
  session.say('go');
  await answer(session, /limit/, 'stop');
  await session.runsEnded();
  expect(second.terms).toEqual([]);
});

test('/handoff after a stop goes on with the request and the held messages', async () => {
  limitedAgent();
  const second = standIn();
  const session = await openSession(sandboxWith(), { agent: 'first' });
  session.say('fix the total');
  session.say('then commit', { when: 'after-run' });
  await answer(session, /limit/, 'stop');
  await session.runsEnded();
  session.slash('handoff', 'second');
  await session.runsEnded(2);
  expect(second.turns).toEqual([expect.stringMatching(/fix the total.*cut off/s), 'then commit']);

  travel(2 * HOUR);
  session.say('more');
  await session.runsEnded(3);
  expect(second.turns.at(-1)).toBe('more');
});

test('with every choice spent it is limited until the earliest reset, across a restart', async () => {
  const first = limitedAgent('first', Date.now() + 3 * HOUR);
  const second = limitedAgent('second', Date.now() + HOUR);
  const sandbox = sandboxWith('fallback: [second]');
  const before = await openSession(sandbox, { agent: 'first' });
  before.say('go');
  await before.seen('status', ({ status }) => status.limitedUntil);
  before.say('and this');
  await before.close();

  const meanwhile = await openSession(sandbox, { continue: true });
  expect(listed(meanwhile)).toEqual({ state: 'limited', activity: expect.stringMatching(/^goes on /) });
  await meanwhile.close();
  expect([first.turns.length, second.turns.length]).toEqual([1, 1]);

  travel(2 * HOUR);
  const session = await openSession(sandbox, { continue: true });
  await session.runsEnded();
  expect(session.replies()).toEqual(['second is back']);
  expect(occurrences(second.turns.join(), 'and this')).toBe(1);
  expect(first.turns).toHaveLength(1);
});

test('a wait ends by itself, and Esc ends it sooner', async () => {
  const first = limitedAgent();
  const session = await openSession(sandboxWith('fallback: [wait]'), { agent: 'first' });
  session.say('go');
  await session.seen('status', ({ status }) => status.limitedUntil);
  session.send({ type: 'interrupt' });
  await expect.poll(() => session.status().state).toBe('idle');
  expect(first.turns).toHaveLength(1);

  let hasMetLimit = false;
  fakeAgent(
    async ({ listener }) => {
      if (hasMetLimit) return listener.delta('text', 'done');
      hasMetLimit = true;
      throw new UsageLimitError('Spent.', Date.now());
    },
    { name: 'brief' },
  );
  const other = await openSession(sandboxWith('fallback: [wait]'), { agent: 'brief' });
  other.say('go');
  await other.runsEnded();
  expect(other.replies()).toEqual(['done']);
});

test('a reset time that proves wrong is waited for longer each time', () => {
  let limits = [];
  const waits = Array.from({ length: 7 }, () => (limits = withLimit(limits, 'a', 0, 0))[0].until / 1000);
  expect(waits).toEqual([1, 6, 21, 81, 321, 901, 901]);
});

test('a fallback that is missing or not logged in is named, and the next one goes on', async () => {
  limitedAgent();
  fakeAgent(() => Promise.reject(new UserError('Log in first.')), { name: 'locked' });
  standIn();
  const session = await openSession(sandboxWith('fallback: [nobody, locked, second]'), { agent: 'first' });
  session.say('go');
  await session.runsEnded();
  expect(session.replies()).toEqual(['second answers']);
  expect(JSON.stringify(session.items())).toMatch(/nobody.*was skipped.*Log in first/);
});

test('from baton to another agent go the checklist, goal and mode, and /undo reaches back', async () => {
  const second = fakeAgent(({ taken, interrupted }) => (taken(), interrupted), { name: 'second' });
  const sandbox = sandboxWith('fallback: [second]');
  const steps = [
    call('todo_write', { todos: [{ text: 'round the total', status: 'in_progress' }] }),
    call('write', { path: 'cart.js', content: 'new' }),
  ];
  await sandbox.useModel((request) => steps.shift() ?? usageLimit(request, Date.now() + HOUR));
  const session = await openSession(sandbox, { approval: 'edits' });
  session.slash('goal', 'the total is right');
  await expect.poll(() => second.turns).toHaveLength(1);
  expect(second.turns[0]).toMatch(/<session-state>.*round the total/s);
  expect(second.turns[0]).toMatch(/<session-state>.*the total is right/s);
  expect(second.terms[0].approval).toBe('edits');

  session.send({ type: 'interrupt' });
  await session.runsEnded();
  expect(sandbox.read('cart.js')).toBe('new');
  session.slash('undo');
  await expect.poll(() => existsSync(join(sandbox.workspace, 'cart.js'))).toBe(false);
});

test("a profile reads another agent's turns as they were, overlapping calls included", async () => {
  fakeAgent(
    async ({ listener }) => {
      for (const id of ['a', 'b']) {
        listener.delta('text', `Starting ${id}.`);
        listener.callStart({ id, name: 'bash', args: { command: id }, title: id });
      }
      for (const callId of ['a', 'b']) listener.callEnd({ callId, status: 'ok', output: `${callId} passed` });
      throw new UsageLimitError('Spent.');
    },
    { name: 'first' },
  );
  const sandbox = sandboxWith();
  const model = await sandbox.useModel(() => ({ text: 'local answers' }));
  sandbox.write(
    sandbox.configFile,
    `fallback: [local]\nprofiles: {local: {model: small, base_url: "${model.url}/v1"}}`,
  );
  const session = await openSession(sandbox, { agent: 'first', model: 'opus' });
  session.say('go');
  await session.runsEnded();

  const [{ raw, messages }] = model.requests;
  expect(raw.model).toBe('small');
  expect(messages.flatMap(({ role, text }) => (role === 'tool' ? text : []))).toEqual([
    'a passed',
    'b passed',
  ]);
  expect(session.all('session-info').at(-1).info).toMatchObject({ agent: 'baton', model: 'small' });
});

test("an answer to the first agent's own question reaches the next", async () => {
  fakeAgent(
    async ({ listener }) => {
      await listener.ask({ kind: 'choice', title: 'Which colour?', choices: [{ id: '0', label: 'Teal' }] });
      throw new UsageLimitError('Spent.');
    },
    { name: 'first' },
  );
  const second = standIn();
  const session = await openSession(sandboxWith('fallback: [second]'), { agent: 'first' });
  session.say('paint it');
  await answer(session, /colour/, '0');
  await session.runsEnded();
  expect(second.turns[0]).toMatch(/Which colour.*Teal/s);
});

test('a sub-agent fails over too, and its parent is told', async () => {
  limitedAgent();
  const second = standIn();
  const sandbox = sandboxWith('fallback: [second]');
  const steps = [call('agent_spawn', { agent: 'first', task: 'check the cart' })];
  const model = await sandbox.useModel(() => steps.shift() ?? { text: 'Noted.' });
  const session = await openSession(sandbox, { yolo: true });
  session.say('delegate');
  await session.runsEnded();

  expect(second.turns[0]).toMatch(/You are a sub-agent.*check the cart/s);
  const heard = JSON.stringify(model.requests.at(-1).messages);
  expect(heard).toContain('second answers');
  expect(occurrences(heard, 'first#1 goes on with second')).toBe(1);
  expect(session.all('work').at(-1).work).toMatchObject([{ agent: 'second', state: 'done' }]);
});

test('a member of a team keeps its role, and reports from its stand-in', async () => {
  limitedAgent();
  standIn();
  const sandbox = sandboxWith('fallback: [baton]');
  const lead = [
    call('team_create', {
      name: 't',
      members: [
        { name: 'ann', agent: 'first', prompt: 'check the cart' },
        { name: 'bob', agent: 'second', prompt: 'rest' },
      ],
    }),
  ];
  const member = [call('team_send_message', { to: 'lead', body: 'The cart is fine.' })];
  await sandbox.useModel(
    ({ tools }) => (tools.includes('team_create') ? lead : member).shift() ?? { text: 'Noted.' },
  );
  const session = await openSession(sandbox, { yolo: true });
  session.say('form a team');
  await session.seen(
    'item',
    ({ item }) => item.type === 'notice' && item.from === 'ann' && item.text.includes('The cart is fine.'),
  );
  expect(JSON.stringify(session.items())).toContain('ann goes on with baton');
  await session.seen('team', ({ team }) => team.members[0].agent === 'baton');
});

test('`baton run` with no fallback exits 1, naming the reset time and the setting', async () => {
  const sandbox = sandboxWith();
  const model = await sandbox.useModel((request) => usageLimit(request, Date.now() + HOUR));
  const { exitCode, stderr } = await sandbox.run(['run', 'go']);
  expect(stderr).toMatch(/It resets .*at \d\d:\d\d.*fallback: \[codex, local\]/);
  expect(exitCode).toBe(1);
  expect(model.requests).toHaveLength(1);
});
