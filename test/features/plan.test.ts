import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { countTokens } from 'gpt-tokenizer/encoding/o200k_base';
import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { call, firstText, inTurn, lastText } from '../support/script.ts';
import { openSession, terminalOf, type TestSession } from '../support/session.ts';

const present = (plan: string) => call('present_plan', { plan });
const write = call('write', { path: 'made', content: 'x' });
const statuses = (session: TestSession) =>
  session.items().flatMap((item) => (item.type === 'tool' ? item.status : []));
const modeOf = (session: TestSession) => session.all('session-info').at(-1)?.info.approval;

async function answer(session: TestSession, body: string, id: string, text?: string) {
  const { question } = await session.seen('question', (event) => event.question.body === body);
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id, text } });
}

test('only what reads runs, whatever the rules and hooks allow', async () => {
  const sandbox = createSandbox();
  const allow = `echo '{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"allow"}}'`;
  const config = {
    approval: 'plan',
    permissions: { allow: ['bash', 'edit', 'write', 'agent_spawn', 'memory_save'] },
    hooks: { PreToolUse: [{ hooks: [{ type: 'command', command: allow }] }] },
  };
  sandbox.write('.baton/config.yaml', JSON.stringify(config));
  await sandbox.useModel(
    inTurn(
      write,
      call('bash', { command: 'touch made' }),
      call('bash', { command: 'ls > made' }),
      call('memory_save', { file_name: 'a', name: 'a', description: 'a', type: 'project', content: 'a' }),
      call('agent_spawn', { task: 'work', worktree: true }),
      call('bash', { command: 'ls' }),
      'done',
    ),
  );
  const session = await openSession(sandbox, { trust: true });
  session.say('go');
  await session.runsEnded();
  expect(statuses(session)).toEqual(['denied', 'denied', 'denied', 'denied', 'denied', 'ok']);
  expect(existsSync(join(sandbox.workspace, 'made'))).toBe(false);
});

test('a sub-agent is held to reading, and its notice gives its result and cost', async () => {
  const sandbox = createSandbox();
  const child = inTurn(write, (request) => ({ text: lastText(request) }));
  const parent = inTurn(call('agent_spawn', { task: 'look', background: true }), 'waiting', 'done');
  await sandbox.useModel((request) => (firstText(request).startsWith('look') ? child : parent)(request));
  const session = await openSession(sandbox, { yolo: true });
  session.slash('plan', 'go');
  await session.runsEnded();
  expect(session.items().findLast(({ type }) => type === 'notice').title).toMatch(
    /^baton#1 finished · \d+s · [\d.]+k? tokens · Plan mode is on, and this/,
  );
  expect(existsSync(join(sandbox.workspace, 'made'))).toBe(false);
});

test('a yes to a question from before plan mode changes nothing', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(call('bash', { command: 'touch made' }), 'done'));
  const session = await openSession(sandbox);
  session.say('go');
  await session.seen('question');
  session.slash('plan');
  await answer(session, 'touch made', 'turn');
  await session.runsEnded();
  expect(statuses(session)).toEqual(['denied']);
});

test('a plan is sent back, edited and approved, and the prefix never changes', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn('hello', present('one'), present('two'), write, 'done'));
  const session = await openSession(sandbox);
  session.say('hi');
  await session.runsEnded();
  session.slash('plan', 'fix it');
  await answer(session, 'one', 'edit', 'mine');
  await answer(session, 'mine', 'note', 'add tests');
  await answer(session, 'two', 'edit', 'three');
  await answer(session, 'three', 'edits');
  await session.runsEnded(2);

  expect(lastText(model.requests[1])).toContain('Plan mode is on');
  expect(lastText(model.requests[2])).toMatch(/add tests.*mine/s);
  expect(JSON.stringify(model.requests[3].messages.slice(-2))).toMatch(/three.*Plan mode is off/);
  expect([modeOf(session), sandbox.read('made')]).toEqual(['edits', 'x']);
  for (const [at, { raw }] of model.requests.slice(1).entries()) {
    const before = model.requests[at].raw;
    expect(raw.tools).toEqual(before.tools);
    expect(raw.messages.slice(0, before.messages.length)).toEqual(before.messages);
  }
});

test("a plan is edited in the client's editor", async () => {
  const sandbox = createSandbox();
  sandbox.env.EDITOR = 'echo two >>';
  await sandbox.useModel(inTurn(present('one'), 'done'));
  const session = await openSession(sandbox, { approval: 'plan' }, { terminal: terminalOf(sandbox) });
  session.say('go');
  await answer(session, 'one', 'edit');
  await answer(session, 'one\ntwo', 'prompt');
  await session.runsEnded();
  expect(modeOf(session)).toBe('prompt');
});

test('the mode and the approved plan outlast a compaction and a resume', async () => {
  const sandbox = createSandbox();
  const replies = [present('rename the cart'), { text: 'word '.repeat(3000) }];
  const model = await sandbox.useModel(() => replies.shift() ?? { text: 'A summary, or an answer.' });
  const first = await openSession(sandbox, { approval: 'plan' });
  first.say('go');
  await answer(first, 'rename the cart', 'edits');
  await first.runsEnded();
  first.slash('plan');
  first.slash('compact');
  await first.seen('item', ({ item }) => item.type === 'summary');
  await first.close();

  const resume = first.all('session')[0].info.id;
  const second = await openSession(sandbox, { resume });
  second.say('and now?');
  await second.runsEnded();
  expect(modeOf(second)).toBe('plan');
  expect(firstText(model.requests.at(-1))).toMatch(/last approved.*rename the cart.*Plan mode is on/s);
  await second.close();

  const third = await openSession(sandbox, { resume, approval: 'edits' });
  third.say('go on');
  await third.runsEnded();
  expect(lastText(model.requests.at(-1))).toContain('Plan mode is off');
});

test.each([
  ['--approval', 'plan', 'fix it'],
  ['--yolo', '/plan fix it'],
])('headless, the plan is printed, from a small request: %s', async (...args) => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn(present('1. Fix the cart'), 'Planned.'));
  sandbox.env.BATON_CONTEXT_WINDOW = '8192';
  expect(await sandbox.run(['run', ...args])).toMatchObject({
    exitCode: 0,
    stdout: expect.stringContaining('1. Fix the cart\nPlanned.'),
  });
  expect(countTokens(JSON.stringify(model.requests[0].raw))).toBeLessThan(4000);
});
