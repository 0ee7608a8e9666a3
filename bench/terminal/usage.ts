import { readFileSync } from 'node:fs';
import { descendantsOf } from '../soak/processes.ts';

const TICK_MS = 10;

export const familyOf = (pid: number): number[] => [pid, ...descendantsOf(pid).map((each) => each.pid)];

function sumOver(pid: number, file: string, valueOf: (text: string) => number): number {
  return familyOf(pid).reduce((sum, each) => {
    try {
      return sum + valueOf(readFileSync(`/proc/${each}/${file}`, 'utf8'));
    } catch {
      return sum; // It has just ended.
    }
  }, 0);
}

/** User and system time of a process and its descendants, ended ones included. */
export function cpuMs(pid: number): number {
  return sumOver(pid, 'stat', (stat) => {
    const ticks = stat
      .slice(stat.lastIndexOf(')') + 2)
      .split(' ')
      .slice(11, 15);
    return ticks.reduce((sum, each) => sum + Number(each) * TICK_MS, 0);
  });
}

/** A page that several processes share is divided among them, so a client and its host count Node's code once. */
export function proportionalMb(pid: number): number {
  return sumOver(pid, 'smaps_rollup', (rollup) => Number(/^Pss:\s+(\d+)/m.exec(rollup)?.[1] ?? 0) / 1024);
}

export function residentMb(pid: number): number {
  return sumOver(pid, 'status', (status) => Number(/^VmRSS:\s+(\d+)/m.exec(status)?.[1] ?? 0) / 1024);
}
