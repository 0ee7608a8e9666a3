import { existsSync } from 'node:fs';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Policy } from '../../src/permissions/policy.ts';
import { family, spawns } from '../agents/family.ts';
import { call, inTurn, lastText } from '../support/script.ts';
import type { TestSession } from '../support/session.ts';

const bash = (command: string) => call('bash', { command });

async function answer(session: TestSession, body: string, id: string, text?: string) {
  const { question } = await session.seen('question', (event) => event.question.body === body);
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id, text } });
}

test.each([
  ['session', { continue: true }],
  ['saved', {}],
])('a %s rule outlasts the process', async (span, flags) => {
  const { start, sandbox } = await family({ go: inTurn(bash('touch a'), 'ok', bash('touch b'), 'ok') });
  const first = await start({});
  await answer(first, 'touch a', span);
  await first.runsEnded();
  await first.close();
  await (await start(flags)).runsEnded();
  expect(sandbox.read('b')).toBe('');
});

test('everything this turn ends with the turn', async () => {
  const { start } = await family({
    go: inTurn(bash('touch a'), bash('mkdir b'), 'ok', bash('touch c'), 'ok'),
  });
  const session = await start({});
  await answer(session, 'touch a', 'turn');
  await session.runsEnded();
  session.say('again');
  await answer(session, 'touch c', 'no');
  expect(session.all('question')).toHaveLength(2);
});

test('an edited command is what runs, and the model is told', async () => {
  const { start, sandbox, requestsOf } = await family({ go: inTurn(bash('touch a'), 'ok') });
  const session = await start({});
  await answer(session, 'touch a', 'edit', 'touch b');
  await session.runsEnded();
  expect(['a', 'b'].filter((name) => existsSync(`${sandbox.workspace}/${name}`))).toEqual(['b']);
  expect(lastText(requestsOf('go')[1])).toContain('changed the command to: touch b');
});

test("an untrusted project's deny rules hold, in searches too, and its allow rules do not", async () => {
  const { start, sandbox } = await family({
    go: inTurn(call('grep', { pattern: 'KEY' }), bash('touch a'), 'ok'),
  });
  sandbox.write('.baton/config.yaml', 'permissions:\n  allow: [bash]\n  deny: [read(.env)]\n');
  sandbox.write('.env', 'KEY=1');
  sandbox.write('notes', 'KEY=2');
  const session = await start({});
  await answer(session, 'touch a', 'no');
  expect(session.results()[0].output).toBe('notes:1:KEY=2');
});

test('a change of mode reaches a working child', async () => {
  const changed = Promise.withResolvers<void>();
  const { start, requestsOf } = await family({
    go: inTurn(spawns({ task: 'a' }), 'ok'),
    a: inTurn(() => changed.promise.then(() => bash('touch a')), 'ok'),
  });
  const session = await start();
  await expect.poll(() => requestsOf('a').length).toBe(1);
  session.slash('approval', 'prompt');
  await session.seen('session-info', ({ info }) => info.approval === 'prompt');
  changed.resolve();
  expect((await session.seen('question')).question).toMatchObject({ body: 'touch a', from: 'baton#1' });
});

test('an exploring child runs commands that read and no others, even in auto', async () => {
  const { start, sandbox, requestsOf } = await family({
    go: inTurn(spawns({ task: 'a', agent: 'explore' }), 'ok'),
    a: inTurn(bash('cat x'), bash('echo new > x'), 'ok'),
  });
  sandbox.write('x', 'old');
  await (await start()).runsEnded();
  expect(requestsOf('a').slice(1).map(lastText)).toEqual(['old', expect.stringContaining('read-only')]);
});

test('a new mode settles the waiting call that it allows, and no other', async () => {
  const { start, sandbox } = await family({
    go: inTurn(call('write', { path: 'a', content: 'text' }), bash('touch b'), 'ok'),
  });
  const session = await start({});
  await session.seen('question');
  session.slash('approval', 'edits');
  await session.seen('question', ({ question }) => question.body === 'touch b');
  expect(sandbox.read('a')).toBe('text');
  session.slash('approval', 'prompt');
  await answer(session, 'touch b', 'note', 'not now');
  await session.runsEnded();
  expect(JSON.stringify(session.all('item'))).toContain('They said: not now');
});

test('parallel calls ask in turn, and one answer can settle the rest', async () => {
  const calls = ['a', 'b', 'c'].map((name) => ({ name: 'read', args: { path: `../home/${name}` } }));
  const { start, sandbox, requestsOf } = await family({ go: inTurn({ calls }, 'ok') });
  for (const name of ['a', 'b', 'c']) sandbox.write(`../home/${name}`, `text of ${name}`);
  const session = await start({});
  const { question } = await session.seen('question');
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'turn' } });
  await session.runsEnded();
  expect(session.all('question')).toHaveLength(1);
  expect(JSON.stringify(requestsOf('go')[1])).toMatch(/text of a.*text of b.*text of c/);
});

test('glob leaves out the files that may not be read', async () => {
  const { start, sandbox, requestsOf } = await family({
    go: inTurn(call('glob', { pattern: '*.txt' }), 'ok'),
  });
  sandbox.write('.baton/config.yaml', 'permissions: { deny: ["read(private/**)"] }');
  for (const file of ['open.txt', 'private/plans.txt']) sandbox.write(file, '');
  await (await start({})).runsEnded();
  expect(lastText(requestsOf('go')[1])).toBe('open.txt');
});

test("a child is bound by its parent's deny rules, and gains a rule allowed for the session", async () => {
  const { start, sandbox, requestsOf } = await family({
    go: inTurn(bash('touch first'), spawns({ task: 'a' }), 'ok'),
    a: inTurn(bash('touch second'), bash('mkdir third'), 'ok'),
  });
  sandbox.write('.baton/config.yaml', 'permissions: { deny: ["bash(mkdir:*)"] }');
  const session = await start({});
  await answer(session, 'touch first', 'session');
  await session.runsEnded();
  expect(session.all('question')).toHaveLength(1);
  expect(sandbox.read('second')).toBe('');
  expect(lastText(requestsOf('a')[2])).toContain('bash(mkdir:*) forbids');
});

test.runIf(process.platform === 'linux')(
  'a waiting command stays put while the mode passes over sandbox',
  async () => {
    const { start, sandbox } = await family({ go: inTurn(bash('touch a'), bash('touch b'), 'ok') });
    const session = await start({});
    await session.seen('question');
    const decide = vi.spyOn(Policy.prototype, 'decide');
    onTestFinished(() => decide.mockRestore());
    session.slash('approval', 'sandbox');
    await expect
      .poll(() => decide.mock.results.map(({ value }) => value.type), { timeout: 20_000 })
      .toContain('allow');
    await answer(session, 'touch a', 'no');
    await session.runsEnded();
    expect(['a', 'b'].filter((name) => existsSync(`${sandbox.workspace}/${name}`))).toEqual(['b']);
  },
);

test('a mode that comes between judging a call and asking about it settles the question', async () => {
  const { start, sandbox } = await family({ go: inTurn(bash('touch a'), 'ok') });
  const { decide } = Policy.prototype;
  const spy = vi.spyOn(Policy.prototype, 'decide').mockImplementationOnce(function (facts) {
    session.slash('approval', 'auto');
    return decide.call(this, facts);
  });
  onTestFinished(() => spy.mockRestore());
  const session = await start({});
  await session.runsEnded();
  expect(sandbox.read('a')).toBe('');
});
