import { chmodSync, mkdirSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { spawns } from '../agents/family.ts';
import { createSandbox, type Sandbox } from '../support/sandbox.ts';
import { call, inTurn } from '../support/script.ts';
import { openTerminal } from '../support/terminal.ts';

const linesOf = (sandbox: Sandbox) =>
  sandbox
    .read('baton.log')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

/** Runs `source` in each of baton's processes and threads before baton starts. */
function preload(sandbox: Sandbox, source: string) {
  sandbox.env.NODE_OPTIONS = `--require ${sandbox.write(join(sandbox.root, 'preload.cjs'), source)}`;
}

const breakStdout = (sandbox: Sandbox, message = 'broken') =>
  preload(
    sandbox,
    `const { write } = process.stdout;
    process.stdout.write = (text, ...rest) => {
      if (text) throw new TypeError(${JSON.stringify(message)});
      return write.call(process.stdout, text, ...rest);
    };`,
  );

test('an unexpected error says how to get the log, and nothing is written unasked', async () => {
  const sandbox = createSandbox();
  breakStdout(sandbox);

  expect(await sandbox.run(['--version'])).toMatchObject({
    exitCode: 1,
    stderr: 'baton: broken (unexpected: to record the details, start baton with BATON_LOG=baton.log)',
  });
  expect(readdirSync(sandbox.workspace)).toEqual([]);
});

test('the log has its stack, with the files and lines of the source', async () => {
  const sandbox = createSandbox();
  breakStdout(sandbox);
  const { stderr } = await sandbox.run(['--version'], { env: { BATON_LOG: 'baton.log' } });

  const [start, failure, ...rest] = linesOf(sandbox);
  const [, line] = /\(src\/cli\/program\.ts:(\d+):\d+\)/.exec(failure.error.stack)!;
  const source = readFileSync(new URL('../../src/cli/program.ts', import.meta.url), 'utf8').split('\n');
  expect(source[Number(line) - 1]).toContain('parseAsync');
  expect(failure.error.stack).not.toContain('dist/chunks');
  expect([start.kind, failure.kind, rest]).toEqual(['start', 'error', []]);
  expect(stderr).toContain(`the details are in ${join(sandbox.workspace, 'baton.log')}`);
});

test('a mistake of the user’s is neither logged nor called unexpected', async () => {
  const sandbox = createSandbox();
  const { exitCode, stderr } = await sandbox.run(['run', 'hi'], { env: { BATON_LOG: 'baton.log' } });

  expect(exitCode).toBe(2);
  expect(stderr).not.toContain('unexpected');
  expect(linesOf(sandbox).map(({ kind }) => kind)).toEqual(['start']);
});

test.each([
  ['exception', `throw new Error('stray')`],
  ['rejection', `Promise.reject(new Error('stray'))`],
])('an uncaught %s is logged, with or without the TUI, and shown with no stack', async (_, statement) => {
  const sandbox = createSandbox();
  await sandbox.useModel([]);
  sandbox.env.BATON_LOG = 'baton.log';
  preload(sandbox, `process.on('SIGUSR2', () => { ${statement} });`);
  const shown = 'baton: stray (unexpected: the details are in';

  const rpc = sandbox.run(['rpc'], { stdin: 'pipe' });
  rpc.stdout!.once('data', () => rpc.kill('SIGUSR2'));
  expect(await rpc).toMatchObject({ exitCode: 1, stderr: expect.stringContaining(shown) });

  const terminal = openTerminal(sandbox);
  await terminal.waitFor('scripted');
  terminal.kill('SIGUSR2');
  expect(await terminal.exited).toMatchObject({ exitCode: 1 });
  expect(terminal.scrollback()).toContain(shown);
  expect(terminal.scrollback() + (await rpc).stderr).not.toContain('preload.cjs');
  expect(linesOf(sandbox).filter(({ error }) => error?.stack.includes('preload.cjs'))).toHaveLength(2);
});

test('keys are hidden, whether from the environment, from the settings or known by their shape', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel([]);
  const keys = ['from-the-environment', 'from-the-settings', `sk-${'A1'.repeat(16)}`];
  sandbox.write(join(sandbox.home, '.config/baton/config.yaml'), `api_key: ${keys[1]}`);
  breakStdout(sandbox, keys.join(', '));
  await sandbox.run(['doctor'], { env: { BATON_LOG: 'baton.log', GITHUB_TOKEN: keys[0] } });

  expect(sandbox.read('baton.log')).toContain('[secret], [secret], [secret]');
  for (const key of keys) expect(sandbox.read('baton.log')).not.toContain(key);
});

test('a sub-agent adds to the same file', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(spawns({ task: 'a' }), 'done', 'ok'));
  await sandbox.run(['run', '--approval', 'auto', 'go'], { env: { BATON_LOG: 'baton.log' } });

  const [parent, child] = linesOf(sandbox).filter(({ kind }) => kind === 'start');
  expect(child.parent).toBe(parent.pid);
});

test('a thread adds to the same file', async () => {
  const sandbox = createSandbox();
  await sandbox.useModel(inTurn(call('write', { path: 'a.txt', content: 'a' }), 'ok'));
  preload(
    sandbox,
    `const { isMainThread, parentPort } = require('node:worker_threads');
    const post = parentPort?.postMessage;
    if (!isMainThread) parentPort.postMessage = (reply) => {
      if ('value' in reply) throw new Error('in a thread');
      post.call(parentPort, reply);
    };`,
  );
  await sandbox.run(['run', '--approval', 'auto', 'go'], { env: { BATON_LOG: 'baton.log' } });

  expect(sandbox.read('baton.log')).toMatch(/in a thread.*src\/system\/worker-calls\.ts:\d+/);
});

test('an existing log is kept and made owner-only', async () => {
  const sandbox = createSandbox();
  const file = sandbox.write('baton.log', '{"kind":"earlier"}\n');
  chmodSync(file, 0o644);
  await sandbox.run(['--version'], { env: { BATON_LOG: file } });

  expect(linesOf(sandbox).map(({ kind }) => kind)).toEqual(['earlier', 'start']);
  expect(statSync(file).mode & 0o777).toBe(0o600);
});

test('a log that cannot be written is refused at the start', async () => {
  const sandbox = createSandbox();
  mkdirSync(join(sandbox.workspace, 'logs'));

  expect(await sandbox.run(['--version'], { env: { BATON_LOG: 'logs' } })).toMatchObject({
    exitCode: 2,
    stderr: expect.stringMatching(/Cannot write the log .*logs \(EISDIR\)\. Set BATON_LOG/),
  });
});
