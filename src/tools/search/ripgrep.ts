import { messageOf, UserError } from '../../system/errors.ts';
import { spawnGroup } from '../../system/process/group.ts';
import { OutputBuffer } from '../../system/process/output-buffer.ts';

export const TIME_LIMIT_SECONDS = 30;

/** Hidden files such as `.github/` are part of a project, and ignore files count outside a repository too. */
const COMMON_FLAGS = [
  '--no-config',
  '--hidden',
  '--glob=!.git',
  '--no-require-git',
  '--no-messages',
  '--null',
];

export interface Search {
  args: string[];
  cwd: string;
  /** Where the user's global git ignore file is found. */
  home: string;
  signal: AbortSignal;
  separator: '\n' | '\0';
  /** Returns whether it wants more. */
  take(record: string): boolean;
}

/** Streams ripgrep's output to `take`. Resolves to whether the search ran to its end. */
export async function ripgrep({ args, cwd, home, signal, separator, take }: Search): Promise<boolean> {
  const { rgPath } = await import('@vscode/ripgrep').catch(unavailable);
  signal.throwIfAborted();
  const group = spawnGroup(rgPath, [...COMMON_FLAGS, ...args], { cwd, env: { HOME: home }, stdin: 'ignore' });

  let complete = true;
  const stop = (): void => {
    complete = false;
    void group.stop();
  };
  let unfinished = '';
  group.stdout.setEncoding('utf8').on('data', (chunk: string) => {
    if (!complete) return;
    const records = (unfinished + chunk).split(separator);
    unfinished = records.pop() ?? '';
    if (!records.every(take)) stop();
  });
  const errors = new OutputBuffer(1000, 1000);
  group.stderr.setEncoding('utf8').on('data', (chunk: string) => errors.append(chunk));

  const timer = setTimeout(stop, TIME_LIMIT_SECONDS * 1000);
  signal.addEventListener('abort', stop);
  const { code, error } = await group.exited;
  clearTimeout(timer);
  signal.removeEventListener('abort', stop);

  signal.throwIfAborted();
  if (error) unavailable(error);
  // It also exits with 2 after a file that it could not open, but says nothing then.
  if (code === 2 && errors.length > 0) throw new UserError(errors.read().replace(/^rg: /, '').trim());
  return complete;
}

function unavailable(cause: unknown): never {
  throw new UserError(`ripgrep could not be started (${messageOf(cause)}). Search with bash instead.`);
}
