import { UserError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';

const TIMEOUT_MS = 5 * 60_000;
const MAX_BYTES = 64 * 1024 * 1024;
/** The user approved a worktree, and none of the programs that a repository can name. */
const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor='];
/** Set when baton itself runs in a hook. They would aim every command at one checkout. */
const LOCATING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

/** Resolves to the output less its last line feed, or rejects with git's own complaint. */
export type Git = (...args: string[]) => Promise<string>;

interface GitOptions {
  /** A file to use in place of the checkout's own index. */
  index?: string;
  /** An exit code that, with output, is an answer and not a failure. */
  mayExitWith?: number;
}

export function gitIn(
  folder: string,
  environment: NodeJS.ProcessEnv,
  { index, mayExitWith }: GitOptions = {},
): Git {
  const kept = Object.entries(environment).filter(([name]) => !LOCATING.test(name));
  const env = { ...Object.fromEntries(kept), LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0', GIT_INDEX_FILE: index };
  return async (...args) => {
    const { execa } = await import('execa');
    const { failed, code, exitCode, stdout, stderr, shortMessage } = await execa(
      'git',
      ['-C', folder, ...NO_HOOKS, ...args],
      {
        cwd: '/',
        env,
        extendEnv: false,
        stdin: 'ignore',
        reject: false,
        // A checkout that is killed halfway is worse than one that outlives baton.
        cleanup: false,
        timeout: TIMEOUT_MS,
        maxBuffer: MAX_BYTES,
      },
    );
    if (!failed || (stdout && mayExitWith && exitCode === mayExitWith)) return stdout;
    const cause = code === 'ENOENT' ? 'git is not installed' : stderr || shortMessage || 'git failed';
    throw new UserError(oneLine(cause.replace(/^(fatal|error): /gm, ''), 400));
  };
}

/** Nothing if there is no such commit. */
export function commitOf(git: Git, revision: string): Promise<string | undefined> {
  return git('rev-parse', '--verify', '--quiet', `${revision}^{commit}`).catch(() => undefined);
}

/** The folder that all of a repository's worktrees share. */
export function commonFolder(git: Git): Promise<string> {
  return git('rev-parse', '--path-format=absolute', '--git-common-dir');
}
