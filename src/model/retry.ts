import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../protocol/errors.ts';
import type { ModelRequest } from '../protocol/model.ts';
import { plural } from '../protocol/text.ts';
import type { Failure } from './failure.ts';

const FIRST_WAIT_MS = 500;
/** A server that asks for more has run out of quota, and the user had better hear of it. */
const MAX_WAIT_MS = 120_000;

export async function withRetries<Result>(
  attemptOnce: () => Promise<Result>,
  judge: (thrown: unknown) => Failure,
  { signal, onRetry }: Pick<ModelRequest, 'signal' | 'onRetry'>,
): Promise<Result> {
  for (let attempt = 1; ; attempt++) {
    signal.throwIfAborted();
    try {
      return await attemptOnce();
    } catch (thrown) {
      signal.throwIfAborted();
      const { error, retry } = judge(thrown);
      if (!retry || attempt >= retry.attempts) throw error;
      const waitMs = retry.afterMs ?? backOff(attempt);
      if (waitMs > MAX_WAIT_MS)
        throw new UserError(`${error.message} It asks for a wait of ${inWords(waitMs)}.`);
      onRetry?.({ attempt, attempts: retry.attempts, waitMs, reason: retry.reason });
      await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }
}

/** The jitter keeps sub-agents that were refused together from coming back together. */
function backOff(attempt: number): number {
  return Math.round(FIRST_WAIT_MS * 2 ** (attempt - 1) * (0.75 + Math.random() / 4));
}

function inWords(ms: number): string {
  const minutes = Math.ceil(ms / 60_000);
  return minutes < 120 ? plural(minutes, 'minute') : plural(Math.round(minutes / 60), 'hour');
}
