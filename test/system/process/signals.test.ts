import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test, vi } from 'vitest';
import { terminateAll } from '../../../src/system/process/signals.ts';
import { pretendMacOs } from '../../support/platform.ts';
import { isRunning } from '../../support/tools.ts';

vi.mock('node:fs/promises', async (original) => ({
  ...(await original()),
  readdir: () => Promise.reject(new Error('ENOENT')),
}));

test.each([
  ['setpgrp', false],
  ['setsid', true],
])('with no /proc, a grandchild that called %s is left running: %s', async (call, isLeft) => {
  pretendMacOs();
  const perl = `perl -MPOSIX -e '${call}; $SIG{TERM} = "IGNORE"; $| = 1; print $$; sleep 300'`;
  const leader = spawn('/bin/sh', ['-c', `(${perl} & wait) & wait`], { detached: true });
  const pid = Number(String(await once(leader.stdout, 'data')));
  onTestFinished(() => void (isRunning(pid) && process.kill(pid, 'SIGKILL')));
  await terminateAll(leader.pid);
  await expect.poll(() => [leader.pid, pid].map(isRunning)).toEqual([false, isLeft]);
});
