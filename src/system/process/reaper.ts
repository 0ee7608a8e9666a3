import { spawn, spawnSync } from 'node:child_process';
import type { Socket } from 'node:net';
import { marked, newMark, OWNER } from './marks.ts';
import { PRELUDE, SWEEP } from './sweep.ts';

/** Each line of input lists what is live. Input ends when baton does, however it dies. */
const SCRIPT = `${PRELUDE}
while IFS=: read -r groups agents; do
  [ "$groups" = swept ] && exit
  leaders=$groups takeovers=$agents
done
${SWEEP}`;
const OPTIONS = {
  cwd: '/',
  // oxlint-disable-next-line node/no-process-env -- NixOS has no grep or awk in /usr/bin.
  env: { PATH: `/usr/bin:/bin:${process.env.PATH}`, LC_ALL: 'C', owner: OWNER, proc: '/proc' },
};
const SWEEP_TIMEOUT_MS = 5000;

let reaper: Socket | undefined;
let leaders: number[] = [];
const takeovers = new Set<number>();

/** Sets the process groups that must not outlive this process, even if it gets SIGKILL. */
export function reapOnExit(groups: Iterable<number>): void {
  leaders = [...groups];
  tellReaper();
}

/** The same for an agent that has baton's terminal, and so shares its group. Call the result once it ends. */
export function reapTakeoverOnExit(pid: number): () => void {
  takeovers.add(pid);
  tellReaper();
  return () => {
    takeovers.delete(pid);
    tellReaper();
  };
}

/** The environment for something that is meant to outlive baton, and is named if it does. */
export function namedOnExit(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  tellReaper();
  return marked(env, newMark(true));
}

function tellReaper(): void {
  reaper ??= startReaper();
  reaper?.write(state());
}

function state(): string {
  return `${leaders.join(' ')}:${[...takeovers].join(' ')}\n`;
}

/** An orderly exit waits for the sweep, so that its words come before the shell's next prompt. */
function sweepNow(): void {
  const { error } = spawnSync('/bin/sh', ['-c', SCRIPT, 'baton-reaper'], {
    ...OPTIONS,
    input: state(),
    stdio: ['pipe', 'ignore', 'ignore', 2],
    timeout: SWEEP_TIMEOUT_MS,
    killSignal: 'SIGKILL',
  });
  if (!error) reaper?.write('swept\n');
}

/** Not through execa, whose pending promise and exit hooks are for children that get awaited. */
function startReaper(): Socket | undefined {
  process.off('exit', sweepNow).on('exit', sweepNow);
  const child = spawn('/bin/sh', ['-c', SCRIPT, 'baton-reaper'], {
    ...OPTIONS,
    detached: true,
    // Not as descriptor 2, which Node would make blocking for baton too.
    stdio: ['pipe', 'ignore', 'ignore', 2],
  });
  // Missing when the system is out of file descriptors.
  const input = child.stdin as Socket | undefined;
  const forget = (): void => {
    if (reaper === input) reaper = undefined;
  };
  child.on('error', forget).on('exit', forget).unref();
  input?.on('error', forget).unref();
  return input;
}
