import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { expect, it, onTestFinished } from 'vitest';
import { gated } from '../../../src/tools/process/gate.ts';
import { spawnGroup } from '../../../src/tools/process/group.ts';
import { createWorkspace, isRunning } from '../../support/tools.ts';

const STUBBORN = `sh -c 'trap "" TERM; echo $$; exec sleep 300' & wait`;
/** Job control gives it a group of its own, as `timeout` takes. Only Linux lets baton find those. */
const REGROUPED = `bash -c 'set -m; sleep 300 & echo $!; wait' & wait`;
const GRANDCHILDREN = [
  ['ignores SIGTERM', STUBBORN],
  ...(process.platform === 'linux' ? [['left the group', REGROUPED]] : []),
];
const env = { PATH: process.env.PATH };
function sh(script: string) {
  const group = spawnGroup('/bin/sh', ['-c', script], { cwd: '/', env, stdin: 'pipe' });
  onTestFinished(() => group.stop());
  return group;
}
const firstNumber = async (stream) => Number(String(await once(stream, 'data')));

it('passes input, output and the exit code, and nothing of its own environment', async () => {
  const group = sh('cat; echo "[$VITEST]"; exit 3');
  group.stdin.end('hello ');
  expect(await text(group.stdout)).toBe('hello []\n');
  expect(await group.exited).toEqual({ code: 3 });
});

it.each(['/no/such/program', 'no-such-program', 'nul\0'])(
  'reports that %j could not start',
  async (command) => {
    const group = spawnGroup(command, [], { cwd: '/', env, stdin: 'pipe' });
    group.stdin.write('ignored');
    expect((await group.exited).error?.message).toMatch(/ENOENT|null bytes/);
  },
);

it('does not wait for a grandchild that holds the pipes, but still stops it', async () => {
  const group = sh('sleep 300 & echo $!');
  const grandchild = await firstNumber(group.stdout);
  expect(await group.exited).toEqual({ code: 0 });
  expect(isRunning(grandchild)).toBe(true);
  await group.stop();
  await expect.poll(() => isRunning(grandchild)).toBe(false);
});

it.each(GRANDCHILDREN)('ends a grandchild that %s', async (_, script) => {
  const group = sh(script);
  const grandchild = await firstNumber(group.stdout);
  await group.stop();
  expect(await group.exited).toEqual({ signal: 'SIGTERM' });
  await expect.poll(() => isRunning(grandchild)).toBe(false);
});

/** A program of its own that runs one script in a group. */
function startOwner(script: string) {
  const outfile = join(createWorkspace(), 'owner.mjs');
  buildSync({
    stdin: {
      contents: `import { spawnGroup } from './group.ts';
        spawnGroup('/bin/sh', ['-c', process.argv[2]], { cwd: '/', env: process.env, stdin: 'ignore' })
          .stdout.pipe(process.stdout);`,
      resolveDir: fileURLToPath(new URL('../../../src/tools/process', import.meta.url)),
    },
    banner: { js: `const require = process.getBuiltinModule('module').createRequire(import.meta.url);` },
    bundle: true,
    platform: 'node',
    format: 'esm',
    outfile,
  });
  const owner = spawn(process.execPath, [outfile, script], { env, stdio: ['ignore', 'pipe', 'inherit'] });
  onTestFinished(() => void owner.kill('SIGKILL'));
  return owner;
}

it.each(GRANDCHILDREN)('ends a grandchild that %s when the owner gets SIGKILL', async (_, script) => {
  const owner = startOwner(script);
  const grandchild = await firstNumber(owner.stdout);
  expect(isRunning(grandchild)).toBe(true);
  owner.kill('SIGKILL');
  await expect.poll(() => isRunning(grandchild)).toBe(false);
});

it('runs nothing if the owner ends before the reaper knows of the group', () => {
  const output = (input) =>
    spawnSync('/bin/sh', gated('echo', ['ran'], 'ignore'), { env, input }).stdout.toString();
  expect([output(''), output('\n')]).toEqual(['', 'ran\n']);
});

it('lets its owner end by itself', async () => {
  expect(await once(startOwner('true'), 'exit')).toEqual([0, null]);
});
