import { readdir, readFile } from 'node:fs/promises';
import { setTimeout as delay } from 'node:timers/promises';

const GRACE_MS = 1500;
const POLL_MS = 25;

/** SIGTERM to all that `leader` started, then SIGKILL to whatever is left after the grace period. */
export async function terminateAll(leader: number): Promise<void> {
  const deadline = performance.now() + GRACE_MS;
  signalGroup(leader, 'SIGTERM');
  let groups = await runningGroups(leader);
  for (const group of groups) if (group !== leader) signalGroup(group, 'SIGTERM');

  while (groups.length > 0 && performance.now() < deadline) {
    await delay(POLL_MS);
    groups = await runningGroups(leader);
  }
  for (const group of [leader, ...groups]) signalGroup(group, 'SIGKILL');
}

export async function anyLeft(leader: number): Promise<boolean> {
  return signalGroup(leader, 0) || (await runningGroups(leader)).length > 0;
}

/**
 * Linux can list the leader's whole session. That finds commands such as `timeout`, which move to a group
 * of their own, and leaves out zombies, which a container's first process may never collect.
 */
async function runningGroups(leader: number): Promise<number[]> {
  const entries = await readdir('/proc').catch(() => []);
  const pids = entries.filter((entry) => /^\d+$/.test(entry));
  if (pids.length === 0) return signalGroup(leader, 0) ? [leader] : [];

  const stats = await Promise.all(pids.map((pid) => readFile(`/proc/${pid}/stat`, 'latin1').catch(() => '')));
  const groups = stats.flatMap((stat) => {
    const [state, , group, session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return Number(session) === leader && state !== 'Z' ? [Number(group)] : [];
  });
  return [...new Set(groups)];
}

/** Whether any process of the group was there to receive it. */
function signalGroup(group: number, signal: NodeJS.Signals | 0): boolean {
  try {
    return process.kill(-group, signal);
  } catch {
    return false;
  }
}
