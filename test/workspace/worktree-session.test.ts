import { existsSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { commitAll, git, initRepository } from '../agents/team/repository.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, firstText, inTurn, lastText } from '../support/script.ts';
import { openSession, type TestSession } from '../support/session.ts';

async function project(script = () => ({ text: 'ok' })) {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(script);
  const { workspace } = sandbox;
  sandbox.write('a', 'one\n');
  sandbox.write('b', 'one\n');
  sandbox.write('.gitignore', '.env\nsecret\n.baton\nready\n');
  sandbox.write('.worktreeinclude', '\uFEFF.env\r\ndraft\r\n');
  initRepository(workspace);
  git(workspace, 'config', 'user.name', 'Test');
  git(workspace, 'config', 'user.email', 'test@example.invalid');
  async function open(flags = {}, more = {}) {
    const session = await openSession(sandbox, flags, more);
    const root = session.all('session')[0].info.workspace;
    return { ...session, root, write: (file, text) => writeFileSync(join(root, file), text) };
  }
  return { sandbox, workspace, model, open };
}

const read = (folder: string, file: string) => readFileSync(join(folder, file), 'utf8');
const told = (session: TestSession, text: string) =>
  session.seen('item', ({ item }) => item.type === 'info' && item.text.includes(text));

async function answer(session: TestSession, title: string, id: string) {
  const { question } = await session.seen('question', (event) => event.question.title.includes(title));
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id } });
  return question;
}

test('a named worktree is reused, counted after each turn, and found by --continue', async () => {
  const { open, workspace } = await project(inTurn(call('write', { path: 'new', content: 'x' }), 'done'));
  const first = await open({ worktree: 'fix', yolo: true });
  first.say('go');
  const { info } = await first.seen('session-info', (event) => event.info.worktree?.uncommitted);
  expect(info.worktree).toEqual({ name: 'fix', branch: 'baton/fix', ahead: 0, uncommitted: 1 });
  await first.close();
  await told(first, 'Kept worktree fix: no commits to land, 1 uncommitted file');
  expect(git(workspace, 'status', '--porcelain')).toBe('');
  expect((await open({ worktree: 'fix' })).root).toBe(first.root);
  await expect(open({ worktree: 'other', continue: true })).rejects.toThrow('in worktree other');
  expect((await open({ continue: true })).all('session')[0].info.id).toBe(info.id);
});

test('a prompt that follows --worktree is not taken for its name', async () => {
  const { sandbox, model, workspace } = await project(
    inTurn(call('write', { path: 'new', content: '' }), 'ok'),
  );
  expect((await sandbox.run(['run', '--yolo', '--worktree', 'fix the bug'])).exitCode).toBe(0);
  expect(firstText(model.requests[0])).toContain('fix the bug');
  expect(git(workspace, 'branch', '--list', 'baton/wt-*')).not.toBe('');
  expect(existsSync(join(workspace, 'new'))).toBe(false);
});

test('an unnamed worktree with no work is removed, and made again for its session', async () => {
  const { open, workspace, sandbox } = await project();
  sandbox.write('.env', 'KEY=1');
  const first = await open({ worktree: true });
  first.say('go');
  await first.runsEnded();
  await first.close();
  expect([existsSync(first.root), git(workspace, 'branch')]).toEqual([false, '* main']);
  await open({ continue: true });
  expect(read(first.root, '.env')).toBe('KEY=1');
});

test('a bad name, or no repository, is explained', async () => {
  const { open, workspace } = await project();
  await expect(open({ worktree: 'fix the bug' })).rejects.toThrow('is not a name');
  rmSync(join(workspace, '.git'), { recursive: true });
  await expect(open({ worktree: true })).rejects.toThrow(/not in a git repository.*leave out --worktree/);
});

test('only the named ignored files are copied, and the setup needs trust and shows its failure', async () => {
  const { open, sandbox } = await project();
  for (const file of ['.env', 'secret', 'draft']) sandbox.write(file, 'x');
  sandbox.write('.baton/config.yaml', 'worktree:\n  setup: touch ready; echo oops; exit 3\n');
  const untrusted = await open({ worktree: 'one' });
  untrusted.say('go');
  await untrusted.runsEnded();
  const found = ['.env', 'secret', 'draft', 'ready'].filter((file) => existsSync(join(untrusted.root, file)));
  expect(found).toEqual(['.env']);
  const trusted = await open({ worktree: 'two', trust: true });
  expect((await told(trusted, 'setup of worktree two failed')).item.text).toMatch(/\noops$/);
  expect(existsSync(join(trusted.root, 'ready'))).toBe(true);
});

test.each(['main', 'elsewhere'])(
  '/land commits and merges while the user has changes on %s',
  async (branch) => {
    const { open, workspace, sandbox } = await project();
    const session = await open({ worktree: 'fix' });
    session.write('a', 'two\n');
    sandbox.write('c', 'later');
    commitAll(workspace);
    git(workspace, 'checkout', '-B', branch);
    sandbox.write('b', 'mine\n');
    session.slash('land');
    expect((await answer(session, 'Land fix on main', 'all')).diff).toContain('-one\n+two');
    await told(session, 'Landed 1 commit');
    expect([git(workspace, 'show', 'main:a'), git(workspace, 'show', 'main:c')]).toEqual(['two', 'later']);
    expect([git(workspace, 'status', '--porcelain'), git(session.root, 'status', '--porcelain')]).toEqual([
      'M b',
      '',
    ]);
  },
);

test.each([true, false])(
  '/land changes nothing if the same file changed (committed: %s)',
  async (committed) => {
    const { open, workspace, sandbox, model } = await project();
    const session = await open({ worktree: 'fix' });
    session.write('a', 'theirs\n');
    sandbox.write('a', 'mine\n');
    if (committed) commitAll(workspace);
    const before = git(workspace, 'for-each-ref');
    session.slash('land');
    await answer(session, 'Land fix', 'all');
    await told(session, committed ? 'conflicts with main in a' : 'would be overwritten');
    expect(git(workspace, 'for-each-ref')).toBe(before);
    expect([read(workspace, 'a'), read(session.root, 'a')]).toEqual(['mine\n', 'theirs\n']);
    if (!committed) return;
    await answer(session, 'Resolve', 'agent');
    await session.runsEnded();
    expect(lastText(model.requests[0])).toContain('merge main, resolve the conflicts');
  },
);

test("a sub-agent's claim stands beside git's count, /diff pages it whole, and /land removes it", async () => {
  const lead = inTurn(call('agent_spawn', { task: 'count', worktree: 'long' }), 'done');
  const child = inTurn(call('bash', { command: 'seq 5000 > long' }), 'All committed.');
  const { open, workspace, model } = await project((request) =>
    (firstText(request) === 'go' ? lead : child)(request),
  );
  const session = await open({ yolo: true }, { interactive: true });
  session.say('go');
  await session.runsEnded();
  expect(lastText(model.requests.at(-1))).toMatch(/All committed[^]*no commits to land, 1 uncommitted file/);
  expect(session.all('work').at(-1).work[0].worktree).toMatchObject({ name: 'long', uncommitted: 1 });
  session.slash('diff');
  expect((await session.seen('page')).diffs[1]).toMatch(/^long · new · \+5000 −0\n@@[^]*\+5000$/);
  session.slash('land');
  await answer(session, 'Land long', 'all');
  await told(session, 'Removed the worktree');
  expect([existsSync(join(workspace, 'long')), git(workspace, 'branch')]).toEqual([true, '* main']);
});

test('a team of three is approved once, and the saved rule holds in the project', async () => {
  const members = ['a', 'b', 'c'].map((name) => ({ name, prompt: name, worktree: true }));
  const { open, sandbox, model } = await project((request) => {
    const isFirst = !request.messages.some(({ role }) => role === 'assistant');
    if (isFirst && firstText(request) === 'go') return call('team_create', { name: 'crew', members });
    if (isFirst) return call('bash', { command: 'touch made' });
    const hasRun = request.messages.length === 3 && !['go', 'again'].includes(firstText(request));
    return hasRun ? call('team_send_message', { to: 'lead', body: 'committed' }) : { text: 'ok' };
  });
  const lead = await open();
  lead.say('go');
  await answer(lead, 'Start the team', 'once');
  await answer(lead, 'Run this command', 'saved');
  await lead.seen('team', ({ team }) => team?.members.every(({ worktree }) => worktree?.uncommitted === 1));
  expect(JSON.stringify(model.requests.map(({ messages }) => messages))).not.toContain('refused');
  await lead.seen('item', ({ item }) => /committed[^]*no commits to land, 1 uncommitted/.test(item.text));
  const next = await open();
  next.say('again');
  await next.runsEnded();
  expect(existsSync(join(sandbox.workspace, 'made'))).toBe(true);
});
