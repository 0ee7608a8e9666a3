import { execFileSync } from 'node:child_process';
import { expect, onTestFinished, test, vi } from 'vitest';
import { call, occurrences } from '../../support/script.ts';
import { never } from '../family.ts';
import { creates, crew, says, sends } from './crew.ts';

test('the lead is told not to wait for a shutdown answer that cannot come', async () => {
  const request = call('team_shutdown_request', { targetMemberName: 'a' });
  const { start, heardBy } = await crew(
    { go: says(creates('a'), 'Waiting.', request), a: says(sends('lead', 'ready')) },
    '{ max_messages: 1 }',
  );
  await (await start()).settled();
  expect(heardBy('go')).toContain('It cannot answer, so do not wait.');
});

test('a member may refuse a shutdown, and a team is deleted only once it has agreed', async () => {
  const request = call('team_shutdown_request', { targetMemberName: 'a' });
  const approve = call('team_approve_shutdown', { memberName: 'a' });
  const { start, heardBy } = await crew({
    go: says(
      creates('a'),
      call('team_delete'),
      approve,
      'Waiting.',
      request,
      'Waiting.',
      request,
      'Waiting.',
      call('team_delete'),
    ),
    a: (request) => {
      const last = request.messages.at(-1);
      if (last.role === 'tool') return { text: 'Done.' };
      if (last.text === 'a') return sends('lead', 'ready');
      return heardBy('go').includes('not yet')
        ? approve
        : call('team_reject_shutdown', { memberName: 'a', reason: 'not yet' });
    },
  });
  const lead = await start();
  await lead.settled();
  expect(heardBy('go')).toMatch(
    /Still running: a[^]*has not been asked[^]*not yet[^]*a was shut down[^]*"deleted":true/,
  );
  expect(lead.team()).toBeUndefined();
});

test('a team over the limit, or with an unknown agent, starts nobody', async () => {
  const members = [
    { name: 'a', prompt: 'a' },
    { name: 'b', prompt: 'b', agent: 'nonesuch' },
  ];
  const { start } = await crew(
    { go: says(creates('a', 'b', 'c'), call('team_create', { members })) },
    '{ max_members: 3 }',
  );
  const lead = await start();
  await lead.settled();
  expect(
    lead
      .results()
      .map(({ output }) => output)
      .join(),
  ).toMatch(/at most 3 members.*nonesuch/);
  expect(lead.all('work').at(-1).work).toEqual([]);
});

test('a report names the branch, and deleting the team keeps uncommitted work', async () => {
  const { start, sandbox, heardBy } = await crew({
    go: says(
      call('team_create', { name: 'crew', members: [{ name: 'a', prompt: 'a', worktree: true }] }),
      'Waiting.',
      call('team_delete', { force: true }),
    ),
    a: says(call('write', { path: 'draft', content: 'x' }), sends('lead', 'drafted')),
  });
  const git = (...args) => execFileSync('git', args, { cwd: sandbox.workspace, env: sandbox.env });
  git('init', '-q');
  git('-c', 'user.name=t', '-c', 'user.email=t@example.com', 'commit', '-q', '--allow-empty', '-m', 'first');
  await (await start()).settled();
  expect(heardBy('go')).toMatch(/Branch baton\/crew\/a[^]*uncommitted work \(draft\)/);
});

test('after compaction the lead still knows its members and open tasks', async () => {
  const { start } = await crew(
    new Proxy(
      {
        go: says(creates('a'), call('team_task_create', { subject: 'count the pears' })),
        a: says(sends('lead', 'hi')),
      },
      {
        get: (scripts, first) => scripts[first] ?? (() => ({ text: 'A summary.' })),
      },
    ),
  );
  const lead = await start();
  await lead.settled();
  lead.slash('compact');
  const { item } = await lead.seen('item', ({ item }) => item.type === 'summary');
  expect(item.text).toMatch(/a \(baton, idle\)[^]*count the pears/);
});

test.each(['SIGTERM', 'SIGKILL'])(
  'after %s, members resume with their histories, tasks and mail',
  async (signal) => {
    const { sandbox, heardBy, requestsOf } = await crew({
      go: says(
        creates('a'),
        async () => {
          await expect.poll(() => requestsOf('a')).toHaveLength(2);
          return { calls: ['one', 'two'].flatMap((word) => sends('a', `letter ${word}`).calls) };
        },
        'Parked.',
        call('team_task_list'),
      ),
      a: says(call('team_task_create', { subject: 'count', owner: 'a' }), never, sends('lead', 'six apples')),
    });
    const baton = sandbox.run(['run', '--yolo', 'go']);
    await expect.poll(() => requestsOf('go')).toHaveLength(3);
    process.kill(baton.pid, signal);
    await baton;
    const { exitCode } = await sandbox.run(['run', '--continue', 'and now?']);
    expect(exitCode).toBe(0);
    expect(heardBy('a').match(/taskId|letter \w+/g)).toEqual(['taskId', 'letter one', 'letter two']);
    expect(occurrences(heardBy('go'), 'six apples')).toBe(1);
    expect(heardBy('go')).toContain('"owner":"a"');
    expect(heardBy('go')).not.toContain('will not report');
  },
);

test('the user can watch and message an idle member', async () => {
  const { start, heardBy } = await crew({
    go: says(creates('a')),
    a: says(sends('lead', 'ready'), 'Resting.', sends('lead', 'as the user asked')),
  });
  const lead = await start();
  await lead.settled();
  lead.send({ type: 'watch-work', id: 'a@crew' });
  await lead.seen('work-view', ({ view }) => view.items.some(({ text }) => text === 'Resting.'));
  lead.send({ type: 'message-work', id: 'a@crew', text: 'Once more.' });
  await expect.poll(() => heardBy('go')).toContain('as the user asked');
});

test('of two members that claim one task, one wins', async () => {
  const claims = (name) =>
    says(
      async () => {
        await expect.poll(() => heardBy('go')).toContain('taskId');
        return call('team_task_update', { taskId: '1', status: 'claimed' });
      },
      sends('lead', name),
    );
  const { start, heardBy } = await crew({
    go: says(creates('a', 'b'), call('team_task_create', { subject: 'count' })),
    a: claims('a'),
    b: claims('b'),
  });
  await (await start()).settled();
  expect(['a', 'b'].filter((name) => heardBy(name).includes('already_claimed'))).toHaveLength(1);
});

test('a member that works past its time is stopped, and the lead is told', async () => {
  const timers = vi.spyOn(globalThis, 'setTimeout');
  onTestFinished(() => timers.mockRestore());
  const { start, heardBy, requestsOf } = await crew(
    { go: says(creates('a')), a: never },
    '{ max_minutes: 7 }',
  );
  const lead = await start();
  await expect.poll(() => requestsOf('a')).toHaveLength(1);
  const [expire] = timers.mock.calls.find(([, delay]) => delay === 7 * 60_000);
  expire();
  await lead.settled();
  expect(heardBy('go')).toContain('a was stopped at its limit of 7 minutes');
  await lead.membersAre({ a: 'stopped' });
});
