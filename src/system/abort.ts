import { UserError } from './errors.ts';

/** Stops waiting for `work` once `signal` aborts, so that Esc returns at once. The work itself goes on. */
export function unlessAborted<Result>(signal: AbortSignal, work: Promise<Result>): Promise<Result> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(new UserError('Interrupted by the user.'));
    if (signal.aborted) abort();
    signal.addEventListener('abort', abort);
    void work.then(resolve, reject).finally(() => signal.removeEventListener('abort', abort));
  });
}
