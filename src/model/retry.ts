import { setTimeout as sleep } from 'node:timers/promises';
import { UserError } from '../system/errors.ts';
import type { ModelRequest } from '../protocol/model.ts';
import { plural } from '../system/text.ts';
import type { ModelFailure, Trouble } from './failure.ts';
import { MAX_WAIT_MS } from './usage-limit.ts';

const FIRST_WAIT_MS = 500;
const LONGEST_BACK_OFF_MS = 30_000;

/** How many attempts each kind of trouble is given. They are counted apart, so that one does not use up another's. */
const ATTEMPTS: Record<Trouble, number> = {
  /** Enough for a server that is restarting, and quick to report one that is not running. */
  unreachable: 3,
  /** Each of these is paid for. */
  'bad reply': 3,
  error: 6,
  /** The waits add up to over a minute, which is what most limits are counted in. */
  busy: 9,
  /** One a second, for a quarter of an hour. */
  loading: 900,
  /** Each differs from the last, so this is only a backstop. */
  workaround: 50,
};

/** `judge` may itself talk to the server. */
export async function withRetries<Result>(
  attemptOnce: () => Promise<Result>,
  judge: (thrown: unknown) => ModelFailure | Promise<ModelFailure>,
  { signal, onRetry }: Pick<ModelRequest, 'signal' | 'onRetry'>,
): Promise<Result> {
  const counts = new Map<Trouble, number>();
  for (;;) {
    signal.throwIfAborted();
    try {
      return await attemptOnce();
    } catch (thrown) {
      signal.throwIfAborted();
      const { error, retry } = await judge(thrown);
      if (!retry) throw error;
      const { trouble, reason, afterMs } = retry;
      const attempt = (counts.get(trouble) ?? 0) + 1;
      counts.set(trouble, attempt);
      if (attempt >= ATTEMPTS[trouble]) throw error;
      const waitMs = trouble === 'loading' ? 1000 : backOff(attempt, afterMs);
      if (waitMs > MAX_WAIT_MS)
        throw new UserError(`${error.message} It asks for a wait of ${inWords(waitMs)}.`);
      const isCounted = trouble !== 'loading' && trouble !== 'workaround';
      onRetry?.({ attempt, attempts: isCounted ? ATTEMPTS[trouble] : undefined, waitMs, reason }, error);
      await sleep(waitMs, undefined, { signal }).catch(() => signal.throwIfAborted());
    }
  }
}

/**
 * Never less than the server asked for, and more each time that this proves too little. The jitter keeps sub-agents that
 * were refused together from coming back together.
 */
function backOff(attempt: number, askedMs: number | undefined): number {
  const doubled = Math.min((askedMs ?? FIRST_WAIT_MS) * 2 ** (attempt - 1), LONGEST_BACK_OFF_MS);
  return Math.max(askedMs ?? 0, Math.round(doubled * (0.75 + Math.random() / 4)));
}

function inWords(ms: number): string {
  const minutes = Math.ceil(ms / 60_000);
  return minutes < 120 ? plural(minutes, 'minute') : plural(Math.round(minutes / 60), 'hour');
}
