import { once } from 'node:events';
import { setImmediate as nextTurn } from 'node:timers/promises';
import type { SessionHost } from '../../protocol/feature.ts';
import type { History, ReadProgress } from '../../protocol/history.ts';

export const FINDING = 'finding the session';

/** The same history, whose reads say how far they are and give up when `signal` is aborted. */
export function watched(history: History, say: (doing: string) => void, signal?: AbortSignal): History {
  return {
    ...history,
    async read(ref, range) {
      say('reading the session');
      const page = await history.read(ref, range, { signal, onProgress: (now) => say(describe(now)) });
      say('preparing the session');
      return page;
    },
  };
}

function describe({ stage, done, total }: ReadProgress): string {
  return `${stage} the session: ${Math.round(done / 1e6)} of ${Math.round(total / 1e6)} MB`;
}

/**
 * Runs `work` with its progress in the status line, and gives nothing if Esc stops it. It starts at once: if a step
 * is under way, that keeps the status line, and Esc, until it ends.
 */
export async function withStatus<Result>(
  { host, history }: { host: SessionHost; history: History },
  doing: string,
  work: (history: History) => Promise<Result>,
): Promise<Result | undefined> {
  const stop = new AbortController();
  const stopped = once(stop.signal, 'abort').then(() => undefined);
  let show: ((detail: string) => void) | undefined;
  const say = (now: string): void => show?.(now);
  const outcome = Promise.race([stopped, work(watched(history, say, stop.signal))]);
  host
    .exclusively(doing, async (signal, explain) => {
      if (signal.aborted) stop.abort();
      signal.addEventListener('abort', () => stop.abort());
      show = explain;
      await outcome.finally(() => (show = undefined));
    })
    .catch(() => {});
  // The session must be idle again first, or a switch would leave it running in the background.
  return outcome.finally(nextTurn).catch((error: unknown) => {
    if (!stop.signal.aborted) throw error;
    return undefined;
  });
}
