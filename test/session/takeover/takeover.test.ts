import { rmSync } from 'node:fs';
import { expect, onTestFinished, test } from 'vitest';
import { locatePaths } from '../../../src/config/paths.ts';
import { openHistory } from '../../../src/index/history.ts';
import { call, firstText, inTurn, lastText, occurrences } from '../../support/script.ts';
import { openSession, terminalOf } from '../../support/session.ts';
import { BEGUN, ID, withClaude } from './stand-in.ts';

const callsTool = () => inTurn(call('session_takeover', { agent: 'claude', session_id: 'aaaa' }), 'ok');

async function setUp({
  program = '',
  script = () => ({ text: 'ok' }),
  attached = true,
  ready = undefined,
} = {}) {
  const world = withClaude(program);
  const { env } = world.sandbox;
  const model = await world.sandbox.useModel(script);
  const history = openHistory(locatePaths(env), env);
  onTestFinished(() => history.close());
  const more = {
    history: async () => history,
    terminal: attached ? terminalOf(world.sandbox, ready) : undefined,
  };
  const session = await openSession(world.sandbox, { yolo: true }, more);
  return {
    ...world,
    model,
    history,
    session,
    takeOver: (rest = {}) =>
      session.send({ type: 'takeover', request: { agent: 'claude', id: 'aaaa', ...rest } }),
    told: (text) => session.seen('item', ({ item }) => item.text?.includes(text)),
    async choose(id) {
      const { question } = await session.seen('question');
      session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id } });
      return question;
    },
  };
}

test('resumes once, in the folder where the session began', async () => {
  const { takeOver, told, runs, folder } = await setUp();
  takeOver();
  takeOver();
  await told('1 turn added');
  expect(runs()).toEqual([[folder, '--resume', ID]]);
});

test('the turns of two takeovers reach the model once each, and old ones keep their dates', async () => {
  const { takeOver, session, model, history } = await setUp();
  for (const count of [1, 2]) {
    takeOver();
    await expect.poll(() => session.pending().length).toBe(count);
    await expect.poll(() => session.status().state).toBe('idle');
  }
  expect(model.requests).toEqual([]);
  session.say('what did I do?');
  await session.runsEnded();
  const sent = model.requests[0].messages.map(({ text }) => text).join('\n');
  const parts = ['quince 1', 'quince 2', '</added_turns>', 'and the till'];
  expect(parts.map((part) => occurrences(sent, part))).toEqual([1, 1, 2, 0]);
  const { items } = await history.read({ agent: 'claude', id: ID }, { first: 10 });
  expect(items.map(({ at }) => at === Date.parse(BEGUN))).toEqual([true, true, false, false]);
});

test('no step starts while another agent has the terminal', async () => {
  const back = Promise.withResolvers();
  const { takeOver, session, model } = await setUp({
    ready: () => back.promise,
  });
  takeOver();
  await session.seen('takeover');
  session.say('meanwhile');
  back.resolve();
  await session.runsEnded();
  expect(JSON.stringify(model.requests[0].messages)).toContain('quince 1');
});

test('a sub-agent finishes while another agent has the terminal, and the run takes its report afterwards', async () => {
  const [opened, back] = [Promise.withResolvers(), Promise.withResolvers()];
  const lead = inTurn(call('agent_spawn', { task: 'count', background: true }), 'waiting', 'done');
  const { takeOver, session } = await setUp({
    script: (request) =>
      firstText(request) === 'go' ? lead(request) : opened.promise.then(() => ({ text: '42' })),
    ready: () => (opened.resolve(), back.promise),
  });
  session.say('go');
  await session.seen('reply');
  takeOver();
  await session.seen('work', ({ work }) => work[0]?.state === 'done');
  expect(session.status().detail).toBe('taking over');
  back.resolve();
  await session.runsEnded();
  expect(session.replies()).toEqual(['waiting', 'done']);
});

test('a baton session that is open elsewhere goes on in a copy, in place', async () => {
  const { takeOver, choose, session, sandbox } = await setUp();
  const other = await openSession(sandbox);
  other.say('first');
  await other.runsEnded();
  takeOver({ agent: 'baton', id: other.all('session')[0].info.id });
  await choose('fork');
  await session.seen('session', ({ info }) => info.title === 'first (fork)');
  expect(session.all('takeover')).toEqual([]);
});

test('reports an agent that failed', async () => {
  const { takeOver, told } = await setUp({ program: 'process.exit(3)' });
  takeOver();
  expect((await told('claude exited with code 3')).item.level).toBe('warning');
});

test('a missing agent is named, and its session continues in baton with the source unchanged', async () => {
  const { takeOver, choose, session, claude, sandbox, transcript, folder } = await setUp();
  const before = sandbox.read(transcript);
  rmSync(claude);
  takeOver();
  expect((await choose('baton')).body).toContain('npm install -g @anthropic-ai/claude-code');
  const { items } = await session.seen('session', ({ info }) => info.workspace === folder);
  expect(items.find(({ type }) => type === 'user')).toMatchObject({
    text: 'fix the cart',
    at: Date.parse(BEGUN),
  });
  expect(sandbox.read(transcript)).toBe(before);
});

test('offers another folder when the workspace is gone', async () => {
  const { takeOver, choose, told, folder, runs, sandbox } = await setUp();
  rmSync(folder, { recursive: true });
  takeOver();
  expect((await choose('here')).body).toBe(`The folder ${folder} does not exist.`);
  await told('Took over');
  expect(runs()).toEqual([[sandbox.workspace, '--resume', ID]]);
});

test('a transcript deleted since the last refresh continues in baton', async () => {
  const { takeOver, choose, session, history, transcript, runs } = await setUp();
  await history.refresh();
  rmSync(transcript);
  takeOver();
  expect((await choose('baton')).body).toContain('its transcript is gone');
  await session.seen('session', ({ items }) => items.some(({ text }) => text === 'and the till'));
  expect(runs()).toEqual([]);
});

test('offers a copy of a session that is open elsewhere', async () => {
  const { takeOver, choose, told, openIn, runs } = await setUp();
  openIn(process.pid);
  takeOver();
  expect((await choose('fork')).body).toContain(`process ${process.pid}`);
  await told('a copy of');
  expect(runs()[0]).toContain('--fork-session');
});

test('a baton session is switched to in place', async () => {
  const { takeOver, session } = await setUp();
  session.say('first');
  await session.runsEnded();
  const { id } = session.all('session')[0].info;
  session.slash('new');
  await session.seen('session', ({ info }) => info.id !== id);
  takeOver({ agent: 'baton', id });
  await expect.poll(() => session.all('session')[2]?.info.id).toBe(id);
  expect(session.all('takeover')).toEqual([]);
});

test.each([
  ['yes', 1, 'quince 1'],
  ['no', 0, 'did not take it over'],
])('the tool asks even under --yolo: %s', async (answer, count, output) => {
  const { session, choose, runs, model } = await setUp({ script: callsTool() });
  session.say('open it');
  await choose(answer);
  await session.runsEnded();
  expect(runs()).toHaveLength(count);
  expect(lastText(model.requests[1])).toContain(output);
});

test('with no interface the tool gives the command', async () => {
  const { session, model, runs } = await setUp({ script: callsTool(), attached: false });
  session.say('open it');
  await session.runsEnded();
  expect(lastText(model.requests[1])).toMatch(new RegExp(`no interface.*&& claude --resume ${ID}`));
  expect(runs()).toEqual([]);
});
