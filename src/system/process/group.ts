import { PassThrough, type Readable, type Writable } from 'node:stream';
import { setImmediate as nextTurn, setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';
import { gated, MISSING_FD } from './gate.ts';
import { marked, newMark } from './marks.ts';
import { reapOnExit } from './reaper.ts';
import { anyLeft, terminateAll } from './signals.ts';

/** How long to wait for the pipes to close once the process has ended. */
const DRAIN_MS = 100;
/** How often to check on a group that has outlived its first process. */
const LINGER_POLL_MS = 1000;

export type Environment = Readonly<Record<string, string | undefined>>;

export interface GroupOptions {
  cwd: string;
  /** The whole environment: only the command's mark is added. */
  env: Environment;
  stdin: 'pipe' | 'ignore';
}

export interface Exit {
  code?: number;
  signal?: string;
  /** Why it could not be started. */
  error?: Error;
}

/** A process and everything that it starts. */
export interface ProcessGroup {
  /** Absent if no process could be made for it. */
  pid: number | undefined;
  /** Discards what is written when stdin is ignored or the process has gone. */
  stdin: Writable;
  /** Start reading both at once: output that nobody reads is discarded. */
  stdout: Readable;
  stderr: Readable;
  /** The first process has ended and its output has been emitted. Never rejects. */
  exited: Promise<Exit>;
  /** Whether any process of the group may still be running. */
  alive(): boolean;
  /** SIGTERM to the whole group, then SIGKILL to whatever ignores it. */
  stop(): Promise<void>;
}

const live = new Map<number, ProcessGroup>();

/** Starts a command in a process group of its own, which cannot outlive baton. */
export function spawnGroup(command: string, args: readonly string[], options: GroupOptions): ProcessGroup {
  if ([command, ...args].some((word) => word.includes('\0'))) {
    return unstarted(Promise.resolve(new Error('A command cannot contain null bytes.')));
  }
  const mark = newMark(options.env.BATON_KEEP === '1');
  const child = execa('/bin/sh', gated(command, args, options.stdin), {
    cwd: options.cwd,
    env: marked(options.env, mark),
    stdio: ['pipe', 'pipe', 'pipe', 'pipe'],
    extendEnv: false,
    detached: true,
    buffer: false,
    reject: false,
  });
  const { pid, stdout, stderr } = child;
  const stdin = child.stdin ?? new PassThrough().resume();
  stdin.on('error', () => {});

  if (pid === undefined) {
    return unstarted(
      child.then(({ cause }) => (cause instanceof Error ? cause : new Error(`Could not start ${command}.`))),
    );
  }

  let missing = false;
  child.stdio[MISSING_FD].on('data', () => (missing = true));
  const exited = new Promise<Exit>((resolve) => {
    child.once('exit', (code, signal) => {
      void forgetWhenEmpty(pid);
      // execa waits for the pipes to close, which a surviving grandchild can put off for ever.
      // The extra turn reads what is waiting in them, in case a busy thread made the timer late.
      void Promise.race([child, delay(DRAIN_MS).then(() => nextTurn())]).then(() =>
        resolve(missing ? { error: notFound(command) } : signal ? { signal } : { code: code ?? undefined }),
      );
    });
  });

  const terminate = async (): Promise<void> => {
    if (alive()) await terminateAll(pid);
    await exited;
    if (alive()) forget(pid);
    // A daemon that left the group may still hold these, and they would keep baton running.
    stdout.destroy();
    stderr.destroy();
  };
  let stopping: Promise<void> | undefined;
  const alive = (): boolean => live.get(pid) === group;
  const group: ProcessGroup = {
    pid,
    stdin,
    stdout,
    stderr,
    exited,
    alive,
    stop: () => (stopping ??= terminate()),
  };

  live.set(pid, group);
  reapOnExit(live.keys());
  stdin.write(`${mark}\n`);
  if (options.stdin === 'ignore') stdin.end();
  return group;
}

function unstarted(reason: Promise<Error>): ProcessGroup {
  return {
    pid: undefined,
    stdin: new PassThrough().resume(),
    stdout: new PassThrough().end(),
    stderr: new PassThrough().end(),
    exited: reason.then((error) => ({ error })),
    alive: () => false,
    stop: async () => {},
  };
}

function notFound(command: string): Error {
  return Object.assign(new Error(`spawn ${command} ENOENT`), { code: 'ENOENT' });
}

/** Once nothing is left its id can be given to a stranger, who must never get its signals. */
async function forgetWhenEmpty(pid: number): Promise<void> {
  while (live.has(pid) && (await anyLeft(pid))) await delay(LINGER_POLL_MS, undefined, { ref: false });
  forget(pid);
}

function forget(pid: number): void {
  if (live.delete(pid)) reapOnExit(live.keys());
}
