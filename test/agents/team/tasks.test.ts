import { expect, test } from 'vitest';
import { TaskBoard } from '../../../src/agents/team/tasks/board.ts';
import type { TaskNotice, Worker } from '../../../src/agents/team/tasks/notices.ts';
import { type Task, TASK_LIMITS } from '../../../src/agents/team/tasks/task.ts';
import { taskTools } from '../../../src/agents/team/tasks/tools.ts';
import { toolsOf } from '../../support/tools.ts';

function team(...subjects: string[]) {
  const workers: Worker[] = [
    { name: 'api', state: 'working' },
    { name: 'web', state: 'idle' },
    { name: 'old', state: 'stopped' },
  ];
  const sent: TaskNotice[] = [];
  const host = {
    workers: () => workers,
    commit: (_: Task[], notices: TaskNotice[]) => void sent.push(...notices),
  };
  const board = new TaskBoard([], host);
  for (const subject of subjects) board.create('lead', { subject });
  const as = (caller: string, verb: string, args: unknown) =>
    toolsOf({ tools: () => taskTools(() => ({ board, caller })) }, '/').call(`team_task_${verb}`, args);
  const update = (caller: string, taskId: number, change: object) =>
    as(caller, 'update', { taskId, ...change });
  const woken = () => sent.splice(0).map(({ to, summary }) => `${to}: ${summary}`);
  return { board, host, workers, as, update, woken };
}

test('of two members claiming one task, exactly one wins', async () => {
  const { update } = team('Schema');
  const results = await Promise.all(
    ['api', 'web'].map((name) => update(name, 1, { status: 'in_progress', owner: '' })),
  );
  expect(results).toMatchObject([
    { status: 'ok', title: '#1 Schema · in progress · api' },
    { status: 'error', output: expect.stringMatching(/^already_claimed.*belongs to api/) },
  ]);
});

test('nobody acts in the name of another', async () => {
  const { board, update } = team('Schema');
  expect((await update('web', 1, { status: 'claimed', owner: 'api' })).output).toContain(
    'only the lead assigns',
  );
  await update('api', 1, { status: 'claimed' });
  for (const status of ['completed', 'failed', 'pending', 'deleted']) await update('web', 1, { status });
  await update('web', 1, { owner: 'web' });
  await update('lead', 1, { status: 'completed', owner: 'api' });
  await update('lead', 1, { status: 'completed' });
  expect(board.get('1')).toMatchObject({ status: 'claimed', owner: 'api' });
  expect((await update('lead', 1, { status: 'completed', owner: 'lead' })).title).toBe(
    '#1 Schema · completed · lead',
  );
});

test('a blocked task cannot be claimed, and its owner is woken when it is ready', async () => {
  const { as, update, woken } = team('Schema');
  const created = await as('lead', 'create', { subject: 'Form', blockedBy: ['#1'], owner: 'Web' });
  expect(created.title).toBe('#2 Form · waits for #1 · web');
  expect((await update('web', 2, { status: 'in_progress' })).output).toContain(
    'waits for #1 "Schema" (pending)',
  );
  expect(woken()).toEqual([]);
  await update('api', 1, { status: 'completed' });
  await update('api', 1, { status: 'completed' });
  expect(woken()).toEqual(['web: Task #2 "Form" is yours']);
});

test('deleting a blocker offers each freed task to one idle worker, or else to the lead', async () => {
  const { board, update, woken } = team('Schema');
  for (const subject of ['Form', 'Docs']) board.create('lead', { subject, blockedBy: ['1'] });
  await update('api', 1, { status: 'deleted' });
  expect(woken()).toEqual([
    'web: Task #2 "Form" is ready and has no owner',
    'lead: Task #3 "Docs" is ready and has no owner',
  ]);
});

test('cycles, ghost blockers and stopped owners are refused', async () => {
  const { board, as, update } = team('Schema');
  board.create('lead', { subject: 'Form', blockedBy: ['1'] });
  expect((await update('lead', 1, { blockedBy: [2] })).output).toContain('#1 waits for #2 waits for #1');
  expect((await update('lead', 1, { blockedBy: [1] })).output).toContain('cycle');
  expect((await as('lead', 'create', { subject: 'Docs', blockedBy: [3] })).output).toContain('no task "3"');
  expect((await update('lead', 1, { owner: 'old' })).output).toContain(
    'Choose an owner from: lead, api, web.',
  );
  expect(board.list().map(({ blockedBy }) => blockedBy)).toEqual([[], ['1']]);
});

test('a task can fail, be reassigned and be given back, and those concerned hear of it', async () => {
  const { update, woken } = team('Schema');
  await update('api', 1, { status: 'failed', note: 'No database.' });
  await update('lead', 1, { owner: 'api' });
  await update('lead', 1, { owner: 'web' });
  await update('web', 1, { status: 'pending', owner: 'web' });
  expect(woken().map((line) => line.replace('Task #1 "Schema" ', ''))).toEqual([
    'lead: failed with api',
    'api: is yours',
    'api: is no longer yours',
    'web: is yours',
    'lead: was given back by web',
  ]);
});

test("a dead member's open tasks are freed, and its finished ones stay", async () => {
  const { board, update } = team('Schema', 'Form');
  await update('api', 1, { status: 'completed' });
  await update('api', 2, { status: 'in_progress' });
  expect(board.release('api')).toMatchObject([{ id: '2', status: 'pending', owner: undefined }]);
  expect((await update('web', 2, { status: 'claimed' })).status).toBe('ok');
});

test('a change that cannot be stored does not happen', async () => {
  const { board, host, update } = team('Schema');
  host.commit = () => {
    throw new Error('disk full');
  };
  await update('api', 1, { status: 'claimed' });
  expect(board.get('1').status).toBe('pending');
});

test('a full board refuses more, and its listing stays whole JSON', async () => {
  const { board, as } = team(...Array.from({ length: TASK_LIMITS.tasks }, () => 'Check one more file'));
  expect((await as('api', 'create', { subject: 'More' })).output).toContain('limit of 1000 tasks');
  expect(JSON.parse((await as('api', 'list', {})).output).more).toContain('left out');
  expect(board.snapshot()).toMatchObject({ tasks: { length: 100 }, progress: { total: 1000 } });
});

test('tasks are listed under the spelling of an owner that they were assigned with', async () => {
  const { workers, as } = team('Schema');
  workers.push({ name: 'code-reviewer', state: 'idle' });
  await as('lead', 'create', { subject: 'Review', owner: 'Code Reviewer' });
  const { output } = await as('lead', 'list', { owner: 'Code Reviewer' });
  expect(JSON.parse(output).tasks).toMatchObject([{ id: '2', owner: 'code-reviewer' }]);
});
