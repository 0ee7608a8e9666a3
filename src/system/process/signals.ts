import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';
import { execa } from 'execa';

const GRACE_MS = 1500;
const POLL_MS = 25;
const LISTING_TIMEOUT_MS = 3000;

/** SIGTERM to all that `leader` started, then SIGKILL to whatever is left after the grace period. */
export async function terminateAll(leader: number): Promise<void> {
  // Before the signal, after which the parents that tie them to the leader are gone.
  const known = process.platform === 'linux' ? [leader] : await groupsBelow(leader);
  const deadline = performance.now() + GRACE_MS;
  signalGroup(leader, 'SIGTERM');
  let groups = await runningGroups(leader, known);
  for (const group of groups) if (group !== leader) signalGroup(group, 'SIGTERM');

  while (groups.length > 0 && performance.now() < deadline) {
    await delay(POLL_MS);
    groups = await runningGroups(leader, groups);
  }
  for (const group of [leader, ...groups]) signalGroup(group, 'SIGKILL');
}

export async function anyLeft(leader: number): Promise<boolean> {
  return signalGroup(leader, 0) || (await runningGroups(leader, [leader])).length > 0;
}

/**
 * Linux can list the leader's whole session. That finds commands such as `timeout`, which move to a group
 * of their own, and leaves out zombies, which a container's first process may never collect. Elsewhere, these
 * are the `known` groups that are left.
 */
async function runningGroups(leader: number, known: number[]): Promise<number[]> {
  const entries = await readdir('/proc').catch(() => []);
  const pids = entries.filter((entry) => /^\d+$/.test(entry));
  if (pids.length === 0) return known.filter((group) => signalGroup(group, 0));

  const stats = await Promise.all(pids.map((pid) => readFile(`/proc/${pid}/stat`, 'latin1').catch(() => '')));
  const groups = stats.flatMap((stat) => {
    const [state, , group, session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return Number(session) === leader && state !== 'Z' ? [Number(group)] : [];
  });
  return [...new Set(groups)];
}

/** The leader's group, and those that its descendants made. macOS lists no sessions, so this follows parents. */
async function groupsBelow(leader: number): Promise<number[]> {
  const columns = ['pid=', 'ppid=', 'pgid=', 'stat='].flatMap((column) => ['-o', column]);
  const options = { stdin: 'ignore', reject: false, timeout: LISTING_TIMEOUT_MS } as const;
  const { stdout = '' } = await execa('/bin/ps', ['-A', ...columns], options);
  // A session's leader (`s`) has detached itself, and is left to the sweep, as on Linux.
  const rows = [...stdout.matchAll(/^ *(\d+) +(\d+) +(\d+) +[^s\n]+$/gm)].map(([, pid, parent, group]) => ({
    pid: Number(pid),
    parent: Number(parent),
    group: Number(group),
  }));
  const groups = new Set([leader]);
  for (const group of groups) {
    const members = new Set([group, ...rows.filter((row) => row.group === group).map(({ pid }) => pid)]);
    for (const row of rows) if (members.has(row.parent)) groups.add(row.group);
  }
  return [...groups];
}

/** Whether any process of the group was there to receive it. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}
