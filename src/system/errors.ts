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

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** The `ENOENT` or `SQLITE_FULL` of a system or database error. */
export function codeOf(error: unknown): string | undefined {
  const code = error instanceof Error && 'code' in error ? error.code : undefined;
  return typeof code === 'string' ? code : undefined;
}
