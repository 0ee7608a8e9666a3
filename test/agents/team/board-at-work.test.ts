import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { call, occurrences } from '../../support/script.ts';
import { creates, crew, sends, says } from './crew.ts';
import { git, initRepository } from './repository.ts';

const adds = (subject: string, more = {}) => call('team_task_create', { subject, ...more });
const moves = (taskId: string, status: string) => call('team_task_update', { taskId, status });
const apart = (...names: string[]) =>
  call('team_create', {
    name: 'crew',
    members: names.map((name) => ({ name, prompt: name, worktree: true })),
  });

/** Holds a member's reply back until the lead's script reaches `open`. */
function gate() {
  const { promise, resolve } = Promise.withResolvers<void>();
  return {
    after: (reply: object) => () => promise.then(() => reply),
    open: () => (resolve(), { text: 'Waiting.' }),
  };
}

test('of two member processes claiming one task, exactly one wins', async () => {
  const { after, open } = gate();
  const claimant = () => says(after(moves('1', 'in_progress')), sends('lead', 'tried'));
  const { start, heardBy } = await crew({
    go: says(creates('a', 'b'), adds('Schema'), open),
    a: claimant(),
    b: claimant(),
  });
  const lead = await start();
  await lead.settled();
  const winners = ['a', 'b'].filter((name) => !heardBy(name).includes('already_claimed'));
  expect(winners).toEqual([lead.team().tasks[0].owner]);
});

test('finishing a blocker wakes the idle owner of the next task', async () => {
  const { after, open } = gate();
  const { start, heardBy } = await crew({
    go: says(creates('a', 'b'), adds('Schema'), adds('Form', { blockedBy: ['1'], owner: 'b' }), async () => {
      await lead.membersAre({ b: 'idle' });
      return open();
    }),
    a: says(after(moves('1', 'completed')), sends('lead', 'schema done')),
    b: says(sends('lead', 'nothing found'), 'Idle.', moves('2', 'completed'), sends('lead', 'form done')),
  });
  const lead = await start();
  await lead.settled();
  expect(occurrences(heardBy('b'), '"Form" is yours')).toBe(1);
  expect(lead.team().progress).toEqual({ completed: 2, total: 2 });
  expect(heardBy('go')).not.toContain('Everyone is idle');
});

test("a failed member's task is freed, and the lead hears of it", async () => {
  const { after, open } = gate();
  const { start, heardBy } = await crew({
    go: says(creates('a'), adds('Schema'), open),
    a: says(after(moves('1', 'in_progress')), { status: 400, error: 'no such model' }),
  });
  const lead = await start();
  await lead.settled();
  expect(heardBy('go')).toContain('Its tasks are free again: #1 "Schema".');
  expect(lead.team().tasks).toMatchObject([{ status: 'pending' }]);
});

test("a member edits its worktree under the project's rules, and deleting the team keeps the edit", async () => {
  const { start, heardBy, sandbox, configure } = await crew({
    go: says(apart('a', 'b'), async () => {
      await lead.membersAre({ a: 'idle', b: 'idle' });
      return call('team_delete', { force: true });
    }),
    a: says(
      call('write', { path: 'src/new.ts', content: 'work' }),
      call('read', { path: 'private/key' }),
      sends('lead', 'written'),
    ),
    b: says(sends('lead', 'nothing to change')),
  });
  configure('config.yaml', 'permissions: {allow: [team_create, "edit(src/**)"], deny: ["read(private/**)"]}');
  sandbox.write('private/key', 'secret');
  initRepository(sandbox.workspace);
  const lead = await start({ approval: 'prompt' });
  await lead.settled();
  const folder = (name: string) => join(sandbox.home, `.local/share/baton/worktrees/workspace-crew-${name}`);
  expect(lead.all('question')).toEqual([]);
  expect(heardBy('a')).toContain('read(private/**) forbids this');
  expect(heardBy('go')).toMatch(/written\s+\[Branch baton\/crew\/a/);
  expect(heardBy('go')).toContain('it holds uncommitted work (src/)');
  expect(readFileSync(join(folder('a'), 'src/new.ts'), 'utf8')).toBe('work');
  expect([folder('b'), join(sandbox.workspace, 'src')].filter(existsSync)).toEqual([]);
});

test('if one worktree cannot be made, nobody starts and no worktree is left', async () => {
  const { start, sandbox, requestsOf } = await crew({ go: says(apart('a', 'b')) });
  initRepository(sandbox.workspace);
  git(sandbox.workspace, 'branch', 'baton/crew/b/in-the-way');
  const lead = await start();
  await lead.settled();
  expect(lead.results()[0].output).toContain('Cannot give b a worktree');
  expect(requestsOf('a')).toEqual([]);
  expect(git(sandbox.workspace, 'for-each-ref', '--format=%(refname:short)')).toBe(
    'baton/crew/b/in-the-way\nmain',
  );
});

test('an empty call to team_create is answered with an example', async () => {
  const { start } = await crew({ go: says(call('team_create')) });
  const lead = await start();
  await lead.settled();
  expect(lead.results()[0]).toMatchObject({
    status: 'error',
    output: expect.stringContaining('For example'),
  });
});
