import { spawnSync } from 'node:child_process';
import { dirname } from 'node:path';
import { UserError } from '../../system/errors.ts';
import { type BytePath, onDisk } from './version.ts';

const MAX_MS = 30_000;

/** Runs git to its end, and returns what it printed. */
export function git(folder: BytePath, args: string[], env: NodeJS.ProcessEnv, input = ''): Buffer {
  // The folder may be untrusted, so it gets no chance to start a monitor or a transport, or to supply git.
  const { status, stdout, stderr, error } = spawnSync(
    'git',
    ['-C', onDisk(folder).toString(), '-c', 'core.fsmonitor=', ...args],
    {
      cwd: '/',
      env: { ...env, GIT_ALLOW_PROTOCOL: 'none', GIT_OPTIONAL_LOCKS: '0' },
      input: Buffer.from(input, 'latin1'),
      timeout: MAX_MS,
      maxBuffer: 2 ** 31,
    },
  );
  if (status === 0) return stdout;
  throw new UserError(`git ${args[0]} failed: ${error?.message ?? stderr.toString().trim()}`);
}

/** The fields of `-z` output. */
export const splitAtNul = (output: string): string[] => output.split('\0').slice(0, -1);

/** Asks the user's own repository, so only with commands that run no filter or hook. Empty without one. */
export function askRepository(folder: BytePath, args: string[], env: NodeJS.ProcessEnv): string {
  try {
    return git(folder, args, userEnvironment(env)).toString('latin1');
  } catch {
    return '';
  }
}

export function userEnvironment({ PATH, HOME, XDG_CONFIG_HOME }: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return { PATH, HOME, XDG_CONFIG_HOME };
}

/** Either is empty where there is none: a detached HEAD, or a branch before its first commit. */
export interface Head {
  branch: string;
  commit: string;
}

export function headOf(folder: BytePath, env: NodeJS.ProcessEnv): Head | undefined {
  const branch = askRepository(folder, ['symbolic-ref', '--quiet', '--short', 'HEAD'], env).trim();
  const commit = askRepository(folder, ['rev-parse', '--quiet', '--verify', 'HEAD'], env).trim();
  return branch || commit ? { branch: onDisk(branch).toString(), commit } : undefined;
}

/** What git tracks under a folder although it is ignored or has one of `names`, and the folders on the way. */
export function trackedThoughIgnored(
  folder: BytePath,
  names: Iterable<string>,
  env: NodeJS.ProcessEnv,
): Set<BytePath> {
  const rules = ['--exclude-standard', ...Array.from(names, (name) => `--exclude=${name}`)];
  const listed = askRepository(folder, ['ls-files', '-z', '--cached', '--ignored', ...rules], env);
  const tracked = new Set([folder]);
  for (const name of splitAtNul(listed)) {
    for (let path = `${folder}/${name}`; !tracked.has(path); path = dirname(path)) tracked.add(path);
  }
  return tracked;
}
