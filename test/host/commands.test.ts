import { existsSync } from 'node:fs';
import { expect, test } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { liveHosts } from '../support/hosts.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, lastText } from '../support/script.ts';

/** A model that echoes. It holds back its answer to "slow", calls for "build", and fails on "break". */
async function world() {
  const sandbox = createSandbox();
  const slow = Promise.withResolvers<void>();
  await sandbox.useModel(async (request) => {
    const text = lastText(request);
    if (text === 'slow') await slow.promise;
    if (text === 'break') return { status: 400, text: 'It broke' };
    return text === 'build' ? call('bash', { command: 'make all' }) : { text: `re ${text}` };
  });
  const baton = (...args) => sandbox.run(args);
  const hosts = () => liveHosts(sandbox.env);
  const detached = async (prompt) => (await baton('run', '--detach', prompt)).stdout;
  const ps = async (...flags) => JSON.parse((await baton('ps', '--json', ...flags)).stdout);
  return { sandbox, baton, hosts, detached, ps, finish: slow.resolve };
}

test('a detached run is listed, takes messages, is waited for, and then is only recent', async () => {
  const { sandbox, baton, hosts, detached, ps, finish } = await world();
  const id = await detached('slow');
  await expect.poll(hosts).toMatchObject([{ state: 'working' }]);
  expect(await ps()).toEqual([
    {
      id,
      title: 'slow',
      agent: 'baton',
      workspace: sandbox.workspace,
      state: 'working',
      activity: 'thinking',
      updatedAt: expect.any(Number),
    },
  ]);
  expect((await baton('ps')).stdout).toMatch(
    new RegExp(`^ID +STATE.*\\n${id.slice(0, 8)}  working  baton  slow`),
  );
  expect((await baton('session', 'send', id.slice(0, 8), '--after-run', 'next')).exitCode).toBe(0);
  const waiting = baton('session', 'wait', id);
  finish();
  expect(await waiting).toMatchObject({ exitCode: 0, stdout: 're next' });
  await expect.poll(hosts).toEqual([]);
  expect(await baton('session', 'wait', id)).toMatchObject({ exitCode: 0, stdout: 're next' });
  expect(await ps('--all')).toMatchObject([{ id, state: 'ended' }]);
  expect(await baton('session', 'send', id, '--wait', 'more')).toMatchObject({
    exitCode: 0,
    stdout: 're more',
  });
});

test('waiting tells a question, a failure and a stop from success', async () => {
  const { baton, hosts, detached } = await world();
  const asking = await detached('build');
  expect(await baton('session', 'wait', asking)).toMatchObject({
    exitCode: 3,
    stderr: expect.stringMatching(/run make all\?.*baton attach/),
  });
  expect((await baton('session', 'stop', asking)).exitCode).toBe(0);
  expect(await hosts()).toEqual([]);
  expect(await baton('session', 'wait', asking)).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('before its work was done'),
  });
  expect(await baton('session', 'wait', await detached('break'))).toMatchObject({
    exitCode: 1,
    stderr: expect.stringContaining('It broke'),
  });
});

test.each(['send', 'wait', 'stop'])('%s names an unknown id', async (verb) => {
  const { baton } = await world();
  const words = verb === 'send' ? ['hi'] : [];
  expect(await baton('session', verb, 'nonsense', ...words)).toMatchObject({
    exitCode: 2,
    stderr: expect.stringContaining('No baton session has the id'),
  });
});

test('a detached run without a model fails as a plain one does', async () => {
  const sandbox = createSandbox();
  expect(await sandbox.run(['run', '--detach', 'hi'])).toMatchObject({ exitCode: 2, stdout: '' });
});

test('Notification hooks hear of a question and of an ending, only while nobody is attached', async () => {
  const { sandbox, baton, hosts, detached } = await world();
  const hook = { type: 'command', command: 'cat >> heard; echo >> heard' };
  sandbox.write(
    locatePaths(sandbox.env).configFile,
    JSON.stringify({ hooks: { Notification: [{ hooks: [hook] }] } }),
  );
  const heard = () =>
    existsSync(`${sandbox.workspace}/heard`)
      ? sandbox
          .read('heard')
          .split('\n')
          .filter(Boolean)
          .map((line) => JSON.parse(line))
      : [];
  await baton('run', 'attended');
  await detached('hello');
  await expect.poll(heard).toHaveLength(1);
  await expect.poll(hosts).toEqual([]);
  const id = await detached('build');
  await expect.poll(heard).toMatchObject([
    { notification_type: 'idle_prompt', message: 'Finished. re hello' },
    { notification_type: 'permission_prompt', session_id: id, message: expect.stringContaining('make all') },
  ]);
});

test('an empty id, as a failed script passes, does not name the only live session', async () => {
  const { baton, hosts, detached } = await world();
  await detached('slow');
  for (const args of [
    ['session', 'stop', ''],
    ['session', 'wait', 'baton:'],
    ['session', 'send', '', 'hello'],
    ['run', '--resume', '', '--fork', 'hello'],
  ]) {
    const { exitCode, stderr } = await baton(...args);
    expect([args, exitCode, stderr]).toEqual([args, 2, expect.stringContaining('Give an id')]);
  }
  expect(await hosts()).toHaveLength(1);
});
