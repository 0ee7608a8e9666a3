import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { call, firstText, inTurn, lastText } from '../support/script.ts';

describe('baton run', () => {
  test('prints replies on stdout and progress on stderr', async () => {
    const sandbox = createSandbox();
    sandbox.write('a.txt', 'one\n');
    await sandbox.useModel(inTurn({ text: 'Looking.', ...call('read', { path: 'a.txt' }) }, 'It says one.'));
    const { exitCode, stdout, stderr } = await sandbox.run(['run', 'what does a.txt say?']);
    expect({ exitCode, stdout }).toEqual({ exitCode: 0, stdout: 'It says one.' });
    expect(stderr).toMatch(/Looking\.\n✓ read a\.txt/);
  });

  test('adds piped input to the prompt', async () => {
    const sandbox = createSandbox();
    const model = await sandbox.useModel(inTurn('ok'));
    await sandbox.run(['run', 'explain'], { input: 'a log line\n' });
    expect(firstText(model.requests[0])).toBe('explain\n\na log line');
  });

  test('waits for a background child and prints the parked reply too', async () => {
    const sandbox = createSandbox();
    const parked = Promise.withResolvers<void>();
    const parent = inTurn(
      call('agent_spawn', { task: 'count', background: true }),
      'Waiting.',
      (request) => ({
        text: lastText(request).includes('42') ? 'It is 42.' : 'No result.',
      }),
    );
    await sandbox.useModel((request) =>
      firstText(request) === 'count' ? parked.promise.then(() => ({ text: '42' })) : parent(request),
    );
    const baton = sandbox.run(['run', 'go']);
    baton.stdout.once('data', () => parked.resolve());
    expect(await baton).toMatchObject({ exitCode: 0, stdout: 'Waiting.\nIt is 42.' });
  });

  test('refuses what needs approval, and exits with 3', async () => {
    const sandbox = createSandbox();
    await sandbox.useModel(inTurn(call('write', { path: 'new.txt', content: 'x' }), 'I could not.'));
    const { exitCode, stderr } = await sandbox.run(['run', 'write it']);
    expect(exitCode).toBe(3);
    expect(stderr).toContain("--allow 'edit(./**)'");
    expect(existsSync(join(sandbox.workspace, 'new.txt'))).toBe(false);
  });

  test('continues the latest session', async () => {
    const sandbox = createSandbox();
    const model = await sandbox.useModel(inTurn('first', 'second'));
    await sandbox.run(['run', 'one']);
    await sandbox.run(['run', '--continue', 'two']);
    expect(model.requests[1].messages.map(({ text }) => text)).toEqual(['one', 'first', 'two']);
  });

  test('prints events as JSON lines', async () => {
    const sandbox = createSandbox();
    await sandbox.useModel(inTurn('hello'));
    const events = (await sandbox.run(['run', '--json', 'hi'])).stdout
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(events[0].type).toBe('session');
    expect(events).toContainEqual({ type: 'reply', text: 'hello', parked: false });
    expect(events).toContainEqual({ type: 'run-end', outcome: 'done' });
  });

  test('exits with 1 when the model fails', async () => {
    const sandbox = createSandbox();
    await sandbox.useModel(() => ({ status: 401, text: 'bad key' }));
    const { exitCode, stderr } = await sandbox.run(['run', 'hi']);
    expect(exitCode).toBe(1);
    expect(stderr).toMatch(/^baton: .*key/);
  });

  test('exits with 130 when interrupted', async () => {
    const sandbox = createSandbox();
    const model = await sandbox.useModel(() => new Promise(() => {}));
    const baton = sandbox.run(['run', 'hi']);
    await expect.poll(() => model.requests.length).toBe(1);
    baton.kill('SIGINT');
    expect((await baton).exitCode).toBe(130);
  });

  test.each([
    [['run'], 'no prompt'],
    [['run', '--nope', 'hi'], 'unknown option'],
    [['run', '--approval', 'sometimes', 'hi'], 'must be one of'],
    [['run', '--continue', 'hi'], 'no session to continue'],
    [['run', '--resume', 'abc', 'hi'], 'No baton session'],
    [['run', 'hi'], 'No model is set'],
  ])('%j is a usage error', async (args, complaint) => {
    const { exitCode, stderr } = await createSandbox().run(args);
    expect(stderr).toContain(complaint);
    expect(stderr).not.toMatch(/^\s+at /m);
    expect(exitCode).toBe(2);
  });
});

describe('baton rpc', () => {
  test('answers commands with events, survives a bad line, and ends with its input', async () => {
    const sandbox = createSandbox();
    await sandbox.useModel(inTurn('pong'));
    const baton = sandbox.run(['rpc'], { stdin: 'pipe' });
    baton.stdin.write(`not json\n${JSON.stringify({ type: 'send', message: { id: 'a', text: 'ping' } })}\n`);
    baton.stdout.on('data', (data) => String(data).includes('run-end') && baton.stdin.end());
    const { exitCode, stdout } = await baton;
    expect(exitCode).toBe(0);
    expect(stdout).toMatch(/not understood[^]*"accepted","id":"a"[^]*"reply","text":"pong"/);
  });
});
