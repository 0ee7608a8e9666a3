import { expect, test } from 'vitest';
import { call, inTurn, lastText, occurrences } from '../support/script.ts';
import { family, never, spawns } from './family.ts';

const names = (request) => request.raw.tools.map((tool) => tool.function.name);
const said = (request) => JSON.stringify(request.raw.messages);

test('a foreground result comes once, and leaves the tool list as it was', async () => {
  const { start, requestsOf } = await family({
    go: inTurn(spawns({ task: 'a' }), 'ok'),
    a: inTurn('forty-two'),
  });
  const parent = await start();
  await parent.runsEnded();
  const [before, after] = requestsOf('go');
  expect(occurrences(said(after), 'forty-two')).toBe(1);
  expect(parent.pending()).toEqual([]);
  expect(after.raw.tools).toEqual(before.raw.tools);
  expect(names(after)).toContain('agent_wait');
});

test('a result read by waiting is not sent again as a notice', async () => {
  const { start } = await family({
    go: inTurn(spawns({ task: 'a', background: true }), call('agent_wait', { handle: 'baton#1' }), 'ok'),
    a: inTurn('forty-two'),
  });
  const parent = await start();
  await parent.runsEnded();
  expect(parent.results()[1].output).toContain('forty-two');
  expect([...parent.notices(), ...parent.pending()]).toEqual([]);
});

test('two children that finish during a model call both report once', async () => {
  const finished = Promise.withResolvers<object>();
  const { start, requestsOf } = await family({
    go: inTurn(
      spawns({ task: 'a', background: true }, { task: 'b', background: true }),
      () => finished.promise,
      'ok',
    ),
    a: inTurn('apples'),
    b: inTurn('bananas'),
  });
  const parent = await start();
  await parent.reaches({ 'baton#1': 'done', 'baton#2': 'done' });
  finished.resolve({ text: 'Waiting.' });
  await parent.seen('reply', ({ text }) => text === 'ok');
  const last = said(requestsOf('go').at(-1));
  expect([occurrences(last, 'apples'), occurrences(last, 'bananas')]).toEqual([1, 1]);
});

test('a child sent to the background outlasts an interrupt, and one in the foreground does not', async () => {
  const { start } = await family({ go: inTurn(spawns({ task: 'a' }), spawns({ task: 'a' })), a: never });
  const parent = await start();
  await parent.reaches({ 'baton#1': 'running' });
  parent.send({ type: 'background' });
  await parent.reaches({ 'baton#2': 'running' });
  parent.send({ type: 'interrupt' });
  await parent.runsEnded();
  await parent.reaches({ 'baton#1': 'running', 'baton#2': 'stopped' });
});

test('a message that crosses with the last answer is answered too', async () => {
  const answer = Promise.withResolvers<object>();
  const { start, requestsOf } = await family({
    go: inTurn(spawns({ task: 'a' }), 'ok'),
    a: inTurn(() => answer.promise, 'second'),
  });
  const parent = await start();
  await expect.poll(() => requestsOf('a').length).toBe(1);
  answer.resolve({ text: 'first' });
  parent.send({ type: 'message-work', id: 'baton#1', text: 'and another' });
  await parent.runsEnded();
  expect(parent.results()[0].output).toContain('first\n\nsecond');
  expect(occurrences(said(requestsOf('a')[1]), 'and another')).toBe(1);
});

test('after a restart a failed child continues with its history, model and tools', async () => {
  const { start, requestsOf } = await family({
    go: inTurn(
      spawns({ task: 'a', agent: 'explore', model: 'small' }),
      'It failed.',
      spawns({ task: 'b', agent: 'explore' }),
      {
        calls: [
          ...call('agent_message', { handle: 'explore#1', text: 'retry' }).calls,
          ...call('agent_wait', { handle: 'explore#1' }).calls,
        ],
      },
      'ok',
    ),
    a: inTurn({ status: 400, text: 'no such luck' }, 'recovered'),
    b: inTurn('fine'),
  });
  const first = await start();
  await first.runsEnded();
  expect(first.results()[0]).toMatchObject({
    status: 'error',
    output: expect.stringContaining('no such luck'),
  });
  await first.close();

  const second = await start({ yolo: true, continue: true }, 'again');
  await second.runsEnded();
  await second.reaches({ 'explore#1': 'done', 'explore#2': 'done' });
  const resumed = requestsOf('a')[1];
  expect(lastText(resumed)).toContain('retry');
  expect(resumed.raw.model).toBe('small');
  expect(names(resumed)).not.toContain('write');
});

test('children past the cap wait in order, and a queued one can be stopped', async () => {
  const { start, configure, requestsOf } = await family({
    go: inTurn(spawns({ task: 'a' }, { task: 'b' }, { task: 'c' }), 'ok'),
    a: never,
    c: inTurn('done'),
  });
  configure('config.yaml', 'max_agents: 1\nmax_agent_depth: 1');
  const parent = await start();
  await parent.reaches({ 'baton#1': 'running', 'baton#2': 'queued', 'baton#3': 'queued' });
  parent.send({ type: 'stop-work', id: 'baton#2' });
  await parent.reaches({ 'baton#2': 'stopped', 'baton#3': 'queued' });
  parent.send({ type: 'stop-work', id: 'baton#1' });
  await parent.reaches({ 'baton#3': 'done' });
  expect(requestsOf('b')).toEqual([]);
  expect(names(requestsOf('c')[0])).not.toContain('agent_spawn');
});

test('an approval names the child, and stopping that child withdraws only its own', async () => {
  const { start, sandbox } = await family({
    go: inTurn(spawns({ task: 'a', background: true }, { task: 'b', background: true }), never),
    a: inTurn(call('write', { path: 'a.txt', content: 'a' })),
    b: inTurn(call('write', { path: 'b.txt', content: 'b' }), 'written'),
  });
  const parent = await start({});
  const asked = async (from) =>
    (await parent.seen('question', ({ question }) => question.from === from)).question;
  const [a, b] = [await asked('baton#1'), await asked('baton#2')];
  parent.send({ type: 'stop-work', id: 'baton#1' });
  await parent.seen('question-closed');
  expect(parent.all('question-closed').map(({ id }) => id)).toEqual([a.id]);
  parent.send({ type: 'answer', id: b.id, answer: { type: 'choice', id: 'once' } });
  await parent.reaches({ 'baton#1': 'stopped', 'baton#2': 'done' });
  expect(sandbox.read('b.txt')).toBe('b');
});

test('an unknown handle is answered with the known ones', async () => {
  const { start } = await family({
    go: inTurn(spawns({ task: 'a' }), call('agent_stop', { handle: 'x' }), call('agent_list'), 'ok'),
    a: inTurn('fine'),
  });
  const parent = await start();
  await parent.runsEnded();
  expect(parent.results()[1].output).toContain('The handles are: baton#1');
  expect(parent.results()[2].output).toBe('baton#1 · done · a · fine');
});

test("a hook that fails in a child is shown to the parent's user, once", async () => {
  const { start, configure } = await family({
    go: inTurn(spawns({ task: 'a' }), 'ok'),
    a: inTurn(call('bash', { command: 'true' }), call('bash', { command: 'pwd' }), 'done'),
  });
  const hooks = { PreToolUse: [{ matcher: 'Bash', hooks: [{ type: 'command', command: 'exit 1' }] }] };
  configure('config.yaml', JSON.stringify({ hooks }));
  const parent = await start();
  await parent.runsEnded();
  const warnings = parent.items().filter((item) => item.type === 'info' && item.level === 'warning');
  expect(warnings).toMatchObject([
    { text: expect.stringMatching(/^baton#1 · The PreToolUse hook "exit 1"/) },
  ]);
});
