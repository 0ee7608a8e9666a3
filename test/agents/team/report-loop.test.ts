import { expect, test } from 'vitest';
import {
  afterCall,
  afterReport,
  ASSIGNED,
  DISCHARGED,
  givesWork,
} from '../../../src/agents/team/report-loop.ts';
import { call, lastText, occurrences } from '../../support/script.ts';
import { never } from '../family.ts';
import { creates, crew, says, sends } from './crew.ts';

test.each([
  ['Thanks!', false],
  ['ok, got it. Great work 👍', false],
  ['Thanks. Now fix the tests.', true],
  ['ok?', true],
  ['修复测试', true],
])('%j from the lead gives work: %s', (body, expected) => expect(givesWork(body)).toBe(expected));

test.each([
  ['Starting now.', true],
  ["OK, I'll take a look", true],
  ['Started the server on port 80.', false],
  ['42', false],
])('after %j a report is still owed: %s', (body, owed) =>
  expect(afterReport(ASSIGNED, body).owed).toBe(owed),
);

test('work after a report needs another, and bookkeeping does not', () => {
  const names = ['bash', 'read', 'team_task_update', 'mcp__baton__team_status', 'TodoWrite'];
  expect(names.filter((name) => afterCall(DISCHARGED, { name }).owed)).toEqual(['bash', 'read']);
});

test('a silent member is reminded twice for each assignment, and then its answer is forwarded', async () => {
  const opening = says(creates('a'));
  const { start, heardBy } = await crew({
    go: (request) =>
      lastText(request).includes('six apples') ? sends('a', 'And the pears?') : opening(request),
    a: says(
      sends('lead', 'Starting now.'),
      sends('nobody', 'six'),
      'one',
      'two',
      'six apples',
      'four',
      'five',
      'two pears',
    ),
  });
  const lead = await start();
  await lead.settled();
  expect(occurrences(heardBy('a'), 'Reminder:')).toBe(4);
  expect(heardBy('go')).toMatch(/Forwarded by baton.*\nsix apples[^]*Forwarded by baton.*\ntwo pears/);
});

test('neither bookkeeping nor thanks needs a second report, and mail to a peer is no first one', async () => {
  const { start, heardBy } = await crew({
    go: says(creates('a', 'b'), sends('b', 'Thanks!')),
    a: says(sends('b', 'psst'), 'Done.', sends('*', 'six apples')),
    b: says(sends('lead', 'two pears'), call('team_task_list')),
  });
  await (await start()).settled();
  expect(['a', 'b'].map((name) => occurrences(heardBy(name), 'Reminder:'))).toEqual([1, 0]);
  expect(heardBy('go')).not.toContain('Forwarded');
});

test.each([
  ['an error', () => ({ status: 400, text: 'no such model' }), /a failed: .*no such model/],
  ['a crash', (pid) => (process.kill(pid, 'SIGKILL'), never()), /a failed: /],
])('%s frees the tasks of a member and wakes the lead, whose mail restarts it', async (_, fault, cause) => {
  const { start, sandbox, heardBy } = await crew({
    go: says(creates('a'), 'Waiting.', sends('a', 'Try again.')),
    a: says(
      call('team_task_create', { subject: 'count', owner: 'a' }),
      call('bash', { command: 'echo $PPID > pid' }),
      () => fault(Number(sandbox.read('pid'))),
      sends('lead', 'six apples'),
    ),
  });
  const lead = await start();
  await lead.settled();
  expect(heardBy('go')).toMatch(cause);
  expect(heardBy('go')).toMatch(/free again: #1[^]*six apples/);
  expect(occurrences(heardBy('go'), 'Everyone is idle')).toBe(1);
  expect(heardBy('a')).toMatch(/count[^]*Try again/);
});

test.each([
  ['{ max_turns: 6 }', /stopped at its limit of 6 turns/],
  ['{ max_messages: 6 }', /limit of 6 messages/],
])('two members that thank each other hit the limit %s', async (settings, told) => {
  const thanks = (to) => (request) =>
    request.messages.at(-1).role === 'tool' ? { text: 'Done.' } : sends(to, 'Thanks!');
  const { start, heardBy } = await crew(
    { go: says(creates('a', 'b')), a: thanks('b'), b: thanks('a') },
    settings,
  );
  await (await start()).settled();
  expect(heardBy('go')).toMatch(told);
});
