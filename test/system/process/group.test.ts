import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';
import { expect, it, onTestFinished } from 'vitest';
import { gated } from '../../../src/system/process/gate.ts';
import { spawnGroup } from '../../../src/system/process/group.ts';
import { SWEEP } from '../../../src/system/process/sweep.ts';
import { createWorkspace, isRunning } from '../../support/tools.ts';

const STUBBORN = `sh -c 'trap "" TERM; echo $$; exec sleep 300' & wait`;
/** Not one of the system's own programs, whose environment macOS hides. */
const IDLE = `'${process.execPath}' -e 'console.log(process.pid); setTimeout(() => {}, 300_000)'`;
/** It moves to a group of its own, as `timeout` does. */
const REGROUPED = `perl -e 'setpgrp; exec @ARGV' ${IDLE} & wait`;
const GRANDCHILDREN = [
  ['ignores SIGTERM', STUBBORN],
  ['left the group', REGROUPED],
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
function startOwner(script: string, added = {}) {
  const outfile = join(createWorkspace(), 'owner.mjs');
  buildSync({
    stdin: {
      contents: `import { spawnGroup } from './group.ts';
        import { execResume } from '../../session/takeover/exec-resume.ts';
        process.on('SIGHUP', () => process.exit());
        const launch = { command: '/bin/sh', args: ['-c', process.argv[2]], cwd: '/' };
        if (process.env.LEND) execResume(launch, process.env);
        else spawnGroup('/bin/sh', launch.args, { cwd: '/', env: process.env, stdin: 'ignore' })
          .stdout.pipe(process.stdout);`,
      resolveDir: fileURLToPath(new URL('../../../src/system/process', import.meta.url)),
    },
    banner: { js: `const require = process.getBuiltinModule('module').createRequire(import.meta.url);` },
    bundle: true,
    platform: 'node',
    format: 'esm',
    outfile,
  });
  const owner = spawn(process.execPath, [outfile, script], {
    env: { ...env, ...added },
    stdio: ['ignore', 'pipe', 'pipe'],
  });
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

/** Leaves the session and its parent, as a daemon does, and then says its pid. */
const daemon = (idle = IDLE) => `(perl -MPOSIX -e 'setsid; exec @ARGV' ${idle} &); sleep 300`;

/** Newer versions of Node name the process after its first thread. */
const unnamed = (said: string) => said.replace(/\S*MainThread/, 'node');

async function endOwner(signal, script: string, added = {}) {
  const owner = startOwner(script, added);
  const pid = await firstNumber(owner.stdout);
  onTestFinished(() => void (isRunning(pid) && process.kill(pid, 'SIGKILL')));
  owner.kill(signal);
  return { pid, said: await text(owner.stderr) };
}

it.each([
  ['SIGHUP', daemon()],
  ['SIGKILL', daemon(IDLE.replace('console', 'process.on("SIGTERM", () => {}); console'))],
  ...(process.platform === 'linux' ? [['SIGKILL', daemon().replace('perl', 'env -i perl')]] : []),
])('after %s, ends and names %s, but not that of another owner', async (signal, script) => {
  const stranger = await firstNumber(startOwner(daemon()).stdout);
  const { pid, said } = await endOwner(signal, script);
  expect(unnamed(said)).toBe(`baton: ended what commands had left running: node (${pid})\n`);
  expect([pid, stranger].map(isRunning)).toEqual([false, true]);
});

it.each(['SIGHUP', 'SIGKILL'])('after %s, names once a daemon that is to be kept', async (signal) => {
  const { pid, said } = await endOwner(signal, daemon(), { BATON_KEEP: '1' });
  expect(unnamed(said)).toBe(`baton: still running: node (${pid}). To end one, run kill with its number.\n`);
  expect(isRunning(pid)).toBe(true);
});

it('ends an agent that has the terminal, with its wrapper, when the owner gets SIGKILL', async () => {
  const { pid } = await endOwner('SIGKILL', STUBBORN, { LEND: '1' });
  expect(isRunning(pid)).toBe(false);
});

it('asks ps where there is no /proc, and keeps all of a command that has a terminal', async () => {
  const folder = createWorkspace();
  const pids = await Promise.all(
    Array.from({ length: 6 }, () => firstNumber(sh('echo $$; exec sleep 300').stdout)),
  );
  const [stray, python, server, pane, app, stranger] = pids;
  const rows = [
    `${stray} 1 ${stray} ?? Ss /bin/loop ASKPASS=/Applications/Code.app/Contents/MacOS/Code BATON_MARKS=5510,7710`,
    `${python} 1 ${python} ?? Ss /opt/Python.app/Contents/MacOS/Python -m http.server BATON_MARKS=5510,7710`,
    `${server} 1 ${server} ?? Ss screen BATON_MARKS=7720`,
    `${pane} ${server} ${pane} ttys004 S+ -zsh`,
    `${app} 1 ${app} ?? Ss /Applications/A Browser.app/Contents/MacOS/browser BATON_MARKS=7730`,
    `${stranger} 1 ${stranger} ?? Ss /bin/loop BATON_MARKS=5510`,
  ];
  writeFileSync(join(folder, 'rows'), `${rows.join('\n')}\n`);
  // The first two rows are gone from the second listing on.
  const ps = `ps() { [ "$1" = -p ] || { cat rows; grep -v ,7710 rows >rest; mv rest rows; }; }`;
  const options = { cwd: folder, env: { ...env, owner: '77', proc: '/none' } };
  const said = String(spawnSync('/bin/sh', ['-c', `exec 3>&1; ${ps}; ${SWEEP}`], options).stdout);
  expect(said).toMatch(new RegExp(`ended.* loop \\(${stray}\\).*\\n.*still running.*screen \\(${server}\\)`));
  await expect.poll(() => pids.map(isRunning)).toEqual([false, false, true, true, true, true]);
});

it('runs nothing if the owner ends before the reaper knows of the group', () => {
  const output = (input) =>
    spawnSync('/bin/sh', gated('echo', ['ran'], 'ignore'), { env, input }).stdout.toString();
  expect([output(''), output('\n')]).toEqual(['', 'ran\n']);
});

it('lets its owner end by itself', async () => {
  expect(await once(startOwner('true'), 'exit')).toEqual([0, null]);
});
