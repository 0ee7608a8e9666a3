import iconv from 'iconv-lite';
import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { selfCommand } from '../../src/system/program.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, firstText, inTurn, lastText } from '../support/script.ts';
import { isRunning } from '../support/tools.ts';
import { locatePaths } from '../../src/config/paths.ts';

test.each([
  ['too much', 'a'.repeat(2_000_001), 'over 2,000,000 characters'],
  ['far too much', 'a'.repeat(20_000_000), 'over 2,000,000 characters'],
  ['binary', Buffer.from([0x7f, 0x45, 0, 0, 0, 1]), 'binary'],
])('%s input is a usage error', async (_, input, complaint) => {
  const { exitCode, stderr } = await createSandbox().run(['run', 'explain'], { input });
  expect(stderr).toContain(complaint);
  expect(exitCode).toBe(2);
});

test('UTF-16 input alone is a prompt', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn('ok'));
  await sandbox.run(['run'], { input: Buffer.from('\ufeffcafé', 'utf16le') });
  expect(firstText(model.requests[0])).toBe('café');
});

test('input in a code page is decoded by the built program', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn('ok'));
  const text = 'Эта функция складывает два числа и возвращает результат работы.';
  await sandbox.run(['run'], { input: iconv.encode(text, 'windows-1251') });
  expect(firstText(model.requests[0])).toBe(text);
});

test('goes on when its caller leaves stdin open and silent', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn('ok'));
  const { stdout, stderr } = await sandbox.run(['run', 'hi'], { stdin: 'pipe' });
  expect(stdout).toBe('ok');
  expect(stderr).toContain('nothing came on stdin');
});

test('waits for a slow writer in a shell pipeline', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn('ok'));
  const { command, args } = selfCommand();
  const options = { cwd: sandbox.workspace, env: sandbox.env, extendEnv: false };
  const shell = execa('sh', ['-c', 'cat | "$@"', 'sh', command, ...args, 'run', 'explain'], options);
  await once(shell.stderr, 'data');
  shell.stdin.end('late');
  expect((await shell).stderr).toContain('waiting for the end of piped input');
  expect(firstText(model.requests[0])).toBe('explain\n\nlate');
});

test('ends quietly when stdout is closed', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn('ok'));
  const baton = sandbox.run(['run', '--json', 'hi']);
  baton.stdout.destroy();
  expect(await baton).toMatchObject({ exitCode: 0, stderr: '' });
});

test('finishes its work when stderr is closed', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(call('glob', { pattern: '*' }), 'ok'));
  const baton = sandbox.run(['run', 'hi']);
  baton.stderr.destroy();
  expect(await baton).toMatchObject({ exitCode: 0, stdout: 'ok' });
});

test('SIGINT ends the running command too', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(call('bash', { command: 'echo $$ >p && mv p pid && sleep 600' })));
  const baton = sandbox.run(['run', '--yolo', 'hi']);
  const file = join(sandbox.workspace, 'pid');
  await expect.poll(() => existsSync(file)).toBe(true);
  baton.kill('SIGINT');
  expect((await baton).exitCode).toBe(130);
  expect(isRunning(Number(readFileSync(file, 'utf8')))).toBe(false);
});

test('a question that nobody can answer is no refusal', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn(call('ask_user', { question: 'Which?' }), 'ok'));
  expect((await sandbox.run(['run', 'hi'])).exitCode).toBe(0);
  expect(lastText(model.requests[1])).toContain('Nobody is there');
});

test('a prompt that a hook refuses is no success', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn());
  const hooks = { UserPromptSubmit: [{ hooks: [{ command: 'echo Not today. >&2; exit 2' }] }] };
  sandbox.write(locatePaths(sandbox.env).configFile, JSON.stringify({ hooks }));
  const { exitCode, stderr } = await sandbox.run(['run', 'go']);
  expect(stderr).toContain('Not today.');
  expect([exitCode, model.requests.length]).toEqual([1, 0]);
});

test('a file on stdin stays open, so that nothing else gets its descriptor', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(() => ({ text: 'Done.' }));
  const preload = sandbox.write(
    'preload.cjs',
    `if (require('node:worker_threads').isMainThread)
       process.on('exit', () => console.log(require('node:fs').fstatSync(0).isCharacterDevice()));`,
  );
  const { stdout } = await sandbox.run(['run', 'hi'], { env: { NODE_OPTIONS: `--require ${preload}` } });
  expect(stdout).toBe('Done.\ntrue');
});
