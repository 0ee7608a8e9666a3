import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const REPORT_USAGE = fileURLToPath(new URL('report-usage.cjs', import.meta.url));

/** In milliseconds. CPU time counts every thread, and suffers less from other work on the machine. */
export interface Cost {
  wall: number;
  cpu: number;
}

export function timed(work: () => unknown): Cost {
  const [start, before] = [performance.now(), process.cpuUsage()];
  work();
  const { user, system } = process.cpuUsage(before);
  return { wall: performance.now() - start, cpu: (user + system) / 1000 };
}

export function runNode(args: string[], home: string): Cost & { peakMb: number } {
  const start = performance.now();
  const { status, output } = spawnSync(process.execPath, ['--require', REPORT_USAGE, ...args], {
    env: { HOME: home },
    stdio: ['ignore', 'ignore', 'inherit', 'pipe'],
  });
  const wall = performance.now() - start;
  if (status !== 0) throw new Error(`node ${args.join(' ')} ended with ${status}`);
  const usage = JSON.parse(String(output[3])) as NodeJS.ResourceUsage;
  return { wall, cpu: (usage.userCPUTime + usage.systemCPUTime) / 1000, peakMb: usage.maxRSS / 1024 };
}

export function percentile(costs: Cost[], share: number): Cost {
  const of = (kind: keyof Cost): number =>
    costs.map((cost) => cost[kind]).toSorted((a, b) => a - b)[Math.ceil(costs.length * share) - 1] ?? NaN;
  return { wall: of('wall'), cpu: of('cpu') };
}
