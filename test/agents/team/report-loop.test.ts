import { expect, test } from 'vitest';
import { isWork, unreported } from '../../../src/agents/team/report-loop.ts';
import { call, lastText, occurrences } from '../../support/script.ts';
import { never } from '../family.ts';
import { creates, crew, says, sends } from './crew.ts';

test.each([
  [['six  apples\n'], ['Found: six apples'], []],
  [['4'], ['Starting on 42 files'], ['4']],
  [['six', '', 'done', 'done'], [], ['done', 'six']],
])('of the answers %j, after the reports %j, %j are news', (answers, reports, news) =>
  expect(unreported(answers, reports)).toEqual(news),
);

test('bookkeeping is not work', () => {
  const names = ['bash', 'read', 'team_task_update', 'mcp__baton__team_status', 'TodoWrite'];
  expect(names.filter((name) => isWork({ name }))).toEqual(['bash', 'read']);
});

test('a silent member is reminded twice, and then all its answers are forwarded', async () => {
  const { start, heardBy } = await crew({
    go: says(creates('a')),
    a: says(sends('nobody', 'six'), 'six apples', 'As I said.', 'See above.'),
  });
  await (await start()).settled();
  expect(occurrences(heardBy('a'), 'Reminder:')).toBe(2);
  expect(heardBy('go')).toMatch(/did not report.*\nSee above[^]*six apples/);
});

test('an answer reaches the lead whatever was mailed before it, and once if it was mailed', async () => {
  const { start, heardBy } = await crew({
    go: says(creates('a', 'b')),
    a: says(sends('lead', 'Empiezo ahora mismo.'), '42'),
    b: says(sends('lead', 'I will say: two pears'), 'two pears'),
  });
  await (await start()).settled();
  expect(heardBy('go')).toMatch(/Forwarded by baton: a .*\n42/);
  expect(heardBy('go')).not.toContain('Forwarded by baton: b');
});

test('a lead that thanks for every answer is soon left in peace, and still gets the last one', async () => {
  let answers = 0;
  const opening = says(creates('a'));
  const { start, heardBy } = await crew({
    go: (request) => (/nada \d/.test(lastText(request)) ? sends('a', 'Gracias.') : opening(request)),
    a: (request) =>
      request.messages.some(({ role }) => role === 'tool')
        ? { text: `De nada ${++answers}` }
        : sends('lead', 'seis'),
  });
  const lead = await start();
  await lead.settled();
  expect(answers).toBeGreaterThan(3);
  expect(answers).toBeLessThan(8);
  expect(heardBy('a')).not.toContain('Reminder:');
  expect(JSON.stringify([lead.all('inbox'), lead.all('item')])).toContain(`De nada ${answers}`);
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
