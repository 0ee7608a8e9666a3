import { createInterface } from 'node:readline';
import { messageOf, UserError } from '../../system/errors.ts';
import { spawnGroup } from '../../system/process/group.ts';
import { OutputBuffer } from '../../system/process/output-buffer.ts';
import { findRepositoryRoot } from '../../system/repository.ts';
import type { Skipped } from './skipped.ts';

export const TIME_LIMIT_SECONDS = 30;

/** Hidden files such as `.github/` are part of a project. */
const COMMON_FLAGS = ['--no-config', '--hidden', '--glob=!.git', '--no-ignore-messages', '--null'];

export interface Search {
  args: string[];
  cwd: string;
  /** Where the user's global git ignore file is found. */
  home: string;
  signal: AbortSignal;
  separator: '\n' | '\0';
  /** Is told what was left out. */
  skipped?: Skipped;
  /** Returns whether it wants more. */
  take(record: string): boolean;
}

/** Streams ripgrep's output to `take`. Resolves to whether the search ran to its end. */
export async function ripgrep(search: Search): Promise<boolean> {
  const { args, cwd, home, signal, separator, skipped, take } = search;
  const { rgPath } = await import('@vscode/ripgrep').catch(unavailable);
  // Ignore files count outside a repository too. Inside one, that flag would let those above it count.
  const scope = findRepositoryRoot(cwd) ? [] : ['--no-require-git'];
  const flags = [...COMMON_FLAGS, ...scope, skipped ? '--debug' : '--no-messages'];
  signal.throwIfAborted();
  const group = spawnGroup(rgPath, [...flags, ...args], { cwd, env: { HOME: home }, stdin: 'ignore' });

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
  let inError = false;
  createInterface(group.stderr).on('line', (line) => {
    // A message may have several lines, of which the first has the prefix.
    if (line.startsWith('rg: ')) inError = !skipped?.noteLine(line) && !line.startsWith('rg: DEBUG|');
    if (inError) errors.append(`${line}\n`);
  });

  const timer = setTimeout(stop, TIME_LIMIT_SECONDS * 1000);
  signal.addEventListener('abort', stop);
  const { code, error } = await group.exited;
  clearTimeout(timer);
  signal.removeEventListener('abort', stop);

  signal.throwIfAborted();
  if (error) unavailable(error);
  // It also exits with 2 after a file that it could not open, which is no error here.
  if (code === 2 && errors.length > 0) throw new UserError(errors.read().replace(/^rg: /, '').trim());
  return complete;
}

function unavailable(cause: unknown): never {
  throw new UserError(`ripgrep could not be started (${messageOf(cause)}). Search with bash instead.`);
}
