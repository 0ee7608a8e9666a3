import { execFile } from 'node:child_process';
import { codeOf, UserError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';

const TIMEOUT_MS = 5 * 60_000;
const MAX_BYTES = 64 * 1024 * 1024;
/** The user approved a worktree, and none of the programs that a repository can name. */
const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null', '-c', 'core.fsmonitor='];
/** Set when baton itself runs in a hook. They would aim every command at one checkout. */
const LOCATING = /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX)$/;

/** Resolves to the output less its last line feed, or rejects with git's own complaint. */
export type Git = (...args: string[]) => Promise<string>;

export function gitIn(folder: string, environment: NodeJS.ProcessEnv): Git {
  const kept = Object.entries(environment).filter(([name]) => !LOCATING.test(name));
  const env = { ...Object.fromEntries(kept), LC_ALL: 'C', GIT_TERMINAL_PROMPT: '0' };
  const options = { env, timeout: TIMEOUT_MS, maxBuffer: MAX_BYTES };
  return (...args) =>
    new Promise((resolve, reject) => {
      execFile('git', ['-C', folder, ...NO_HOOKS, ...args], options, (error, stdout, stderr) => {
        if (!error) return resolve(stdout.replace(/\n$/, ''));
        const cause = codeOf(error) === 'ENOENT' ? 'git is not installed' : stderr || error.message;
        reject(new UserError(oneLine(cause.replace(/^(fatal|error): /gm, ''), 400)));
      });
    });
}
