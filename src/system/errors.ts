import { log, LOG_FILE } from './log.ts';

/** A failure whose message names the cause and the remedy, and is shown as it is. */
export class UserError extends Error {}

/** The command line or the settings are wrong: exit code 2. */
export class UsageError extends UserError {}

/** The request was larger than the model's window, which the server may have named. */
export class ContextOverflowError extends UserError {
  readonly window: number | undefined;

  constructor(message: string, window?: number) {
    super(message);
    this.window = window;
  }
}

const logged = new WeakSet<Error>();

/** An error's words. Its stack is left behind here, so this is where any but a `UserError` is logged, once. */
export function messageOf(error: unknown): string {
  if (!(error instanceof Error)) return String(error);
  if (LOG_FILE && !(error instanceof UserError) && !logged.has(error)) {
    logged.add(error);
    log('error', { error });
  }
  return error.message;
}

/** What a last-resort `catch` shows. Nobody foresaw an error that is no `UserError`, so it points to the log. */
export function describeFailure(error: unknown): string {
  if (error instanceof UserError) return error.message;
  if (!(error instanceof Error)) log('error', { error });
  const advice = LOG_FILE
    ? `the details are in ${LOG_FILE}`
    : 'to record the details, start baton with BATON_LOG=baton.log';
  return `${messageOf(error)} (unexpected: ${advice})`;
}

/** The `ENOENT` or `SQLITE_FULL` of a system or database error. */
export function codeOf(error: unknown): string | undefined {
  const code = error instanceof Error && 'code' in error ? error.code : undefined;
  return typeof code === 'string' ? code : undefined;
}

/** An account has used up what it may, so trying again soon would not help, as it does with a rate limit. */
export class UsageLimitError extends UserError {
  /** Epoch milliseconds, if the vendor said. */
  readonly resetsAt: number | undefined;

  constructor(message: string, resetsAt?: number) {
    super(message);
    this.resetsAt = resetsAt;
  }
}
