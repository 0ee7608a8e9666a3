import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';

/** Far longer than baton needs, and far shorter than the commands that it was running. */
export const GRACE_MS = 15_000;

export interface Process {
  pid: number;
  parent: number;
  name: string;
  /** With the start time, since pids are reused. */
  key: string;
}

export function running(): Process[] {
  return readdirSync('/proc').flatMap((entry) => {
    const stat = /^\d+$/.test(entry) ? ifAlive(() => readFileSync(`/proc/${entry}/stat`, 'utf8')) : undefined;
    const [, name = '', rest] = /\((.*)\) (.*)/s.exec(stat ?? '') ?? [];
    const fields = rest?.split(' ');
    if (!fields || fields[0] === 'Z') return [];
    return { pid: Number(entry), parent: Number(fields[1]), name, key: `${entry}@${fields[19]}` };
  });
}

function ifAlive(read: () => string): string | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

export function descendantsOf(pid: number, all = running()): Process[] {
  return all
    .filter(({ parent }) => parent === pid)
    .flatMap((each) => [each, ...descendantsOf(each.pid, all)]);
}

export function worksIn(pid: number, folder: string): boolean {
  return ifAlive(() => readlinkSync(`/proc/${pid}/cwd`))?.startsWith(folder) ?? false;
}

/** Those that are still starting, or already ending, too. */
export function hostsIn(folder: string): Process[] {
  return running().filter(
    ({ pid }) =>
      worksIn(pid, folder) && ifAlive(() => readFileSync(`/proc/${pid}/cmdline`, 'utf8'))?.includes('__host'),
  );
}

/** Returns whether the process was still there. */
export function signal(pid: number, name: NodeJS.Signals): boolean {
  try {
    return process.kill(pid, name);
  } catch {
    return false;
  }
}

/** What is left of `family`, and anything else that works in the session's own temporary folder. */
export async function orphansOf(family: Process[], folder: string): Promise<Process[]> {
  const isLeft = ({ key, pid }: Process): boolean =>
    family.some((each) => each.key === key) || worksIn(pid, folder);
  const deadline = Date.now() + GRACE_MS;
  for (;;) {
    const left = running().filter(isLeft);
    if (left.length === 0 || Date.now() > deadline) return left;
    await sleep(200);
  }
}
