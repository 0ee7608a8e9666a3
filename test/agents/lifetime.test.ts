import { expect, test } from 'vitest';
import { call, inTurn } from '../support/script.ts';
import { isRunning } from '../support/tools.ts';
import { family, spawns } from './family.ts';

const STUBBORN = `trap '' TERM HUP; sleep 300 & echo $PPID $$ $! > pids; wait`;

async function withStubbornChild() {
  const made = await family({
    go: inTurn(spawns({ task: 'a' }), 'ok'),
    a: inTurn(call('bash', { command: STUBBORN })),
  });
  /** The child, its shell, and that shell's own child. */
  async function started() {
    await expect.poll(() => made.sandbox.read('pids')).toMatch(/^\d+ \d+ \d+\n/);
    const pids = made.sandbox.read('pids').trim().split(' ').map(Number);
    expect(pids.filter(isRunning)).toHaveLength(3);
    return pids;
  }
  return { ...made, started };
}

test.each(['stop', 'quit'])('%s ends a child and commands that ignore SIGTERM', async (how) => {
  const { start, started } = await withStubbornChild();
  const parent = await start();
  const pids = await started();
  if (how === 'stop') parent.send({ type: 'stop-work', id: 'baton#1' });
  else await parent.close();
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
});

test.each(['SIGTERM', 'SIGHUP', 'SIGKILL'])('%s leaves no process, and the model is told', async (signal) => {
  const { sandbox, started, requestsOf } = await withStubbornChild();
  const baton = sandbox.run(['run', '--yolo', 'go']);
  const pids = await started();
  process.kill(baton.pid, signal);
  await baton;
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
  await sandbox.run(['run', '--continue', 'and now?']);
  expect(JSON.stringify(requestsOf('go')[1].raw.messages)).toMatch(/cut off.*baton#1/);
});
