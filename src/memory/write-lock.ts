import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../system/errors.ts';
import { lockSession } from '../store/session-lock.ts';

const PATIENCE_MS = 20_000;
const RETRY_MS = 20;

/** Runs `work` while no other baton writes. It waits on a timer, since SQLite's own wait would block the thread. */
export async function whileLocked<Result>(file: string, work: () => Promise<Result>): Promise<Result> {
  const deadline = Date.now() + PATIENCE_MS;
  while (Date.now() < deadline) {
    const lock = lockSession(file, 0);
    if (lock) return work().finally(() => lock.release());
    await sleep(Math.random() * RETRY_MS);
  }
  throw new UserError('Another baton is still writing memory, so nothing was changed. Try again.');
}
