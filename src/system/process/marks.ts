import { randomInt } from 'node:crypto';

/** How every mark of this process begins. Not its pid, which a later baton may be given. */
export const OWNER = String(randomInt(1e10, 1e11));

/** Add this to a command's environment, and what it detaches is named when baton ends, but not ended. */
export const KEEP = { BATON_KEEP: '1' };

let count = 0;

/**
 * Everything that a command starts inherits its mark, so the sweep finds it in any session and under any
 * parent. A mark is digits alone, to serve as a resource limit too: the owner, a count, and 1 to keep.
 */
export function newMark(keep: boolean): string {
  return `${OWNER}${++count % 1e6}${keep ? 1 : 0}`;
}

/** The marks of the batons above this one stay, so that the one with the user can name what is left. */
export function marked(env: NodeJS.ProcessEnv, mark: string): NodeJS.ProcessEnv {
  return { ...env, BATON_MARKS: [env.BATON_MARKS, mark].filter(Boolean).join(',') };
}

/**
 * Shell code that sets the limit on file locks, which Linux shows in /proc and has long ceased to enforce.
 * A mark there survives `env -i`, and daemons that write their title over their environment. bash has it
 * under -x, and dash under -w.
 */
export function setLockLimit(value: string): string {
  return `[ -r /proc/self/limits ] && { ulimit -S -x ${value} || ulimit -S -w ${value}; } 2>/dev/null`;
}
