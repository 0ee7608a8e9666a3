import { existsSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { locatePaths } from '../../src/config/paths.ts';

export function isRunning(pid: number) {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

export async function liveHosts(env) {
  const paths = locatePaths(env);
  if (!existsSync(`${paths.dataDir}/live`)) return [];
  const { Registry } = await import('../../src/host/registry.ts');
  return new Registry(paths).live();
}

/** Ends the hosts of one temporary home, and waits until they have let go of their sessions. */
export async function stopHosts(env) {
  for (let hosts; (hosts = await liveHosts(env)).length > 0; await sleep(20)) {
    for (const { pid } of hosts) if (isRunning(pid)) process.kill(pid, 'SIGKILL');
  }
}
