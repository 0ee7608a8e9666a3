import { messageOf } from '../../system/errors.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { NewQuestion } from '../../protocol/question.ts';

/** Work that the status line shows and Esc aborts. */
export interface Errand {
  signal: AbortSignal;
  explain(detail: string | undefined): void;
}

export interface Dialogue extends Errand {
  host: SessionHost;
  env: NodeJS.ProcessEnv;
}

/** The choice and any text typed with it; nothing if the question was dismissed. */
export async function choose(
  { host, signal }: { host: SessionHost; signal?: AbortSignal },
  question: Omit<NewQuestion, 'kind'>,
): Promise<{ id: string; text: string } | undefined> {
  const answer = await host.ask({ kind: 'choice', ...question }, signal);
  return answer.type === 'choice' ? { id: answer.id, text: answer.text?.trim() ?? '' } : undefined;
}

/** Waits on a server for so long, with `detail` in the status line. A failure comes back as words. */
export async function attempt<Value>(
  { signal, explain }: Errand,
  { detail, seconds }: { detail: string; seconds: number },
  call: (signal: AbortSignal) => Promise<Value>,
): Promise<{ value: Value } | { problem: string }> {
  const timeout = AbortSignal.timeout(seconds * 1000);
  explain(detail);
  try {
    return { value: await call(AbortSignal.any([signal, timeout])) };
  } catch (error) {
    return {
      problem: timeout.aborted ? `The server gave no answer in ${seconds} seconds.` : messageOf(error),
    };
  } finally {
    explain(undefined);
  }
}
