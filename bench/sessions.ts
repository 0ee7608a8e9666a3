// Lists live sessions, and leaves their dashboard open. Linux only. Usage: npm run bench -- sessions [COUNT]

import { execFile } from 'node:child_process';
import { loadavg } from 'node:os';
import { promisify } from 'node:util';
import { holdSession, prepare } from './terminal/contenders.ts';
import { startBenchModel } from './terminal/model.ts';
import { withPane } from './terminal/pane.ts';
import { printLoad, printTable, type Sample } from './terminal/report.ts';
import { idle } from './terminal/steps.ts';

const ROUNDS = 11;

const count = Number(process.argv[2] ?? 50);
if (!Number.isInteger(count) || count < 1) {
  console.error('Usage: npm run bench -- sessions [COUNT]');
  process.exit(2);
}

const baton = prepare('baton', (await startBenchModel()).url);
const { workspace: cwd, env } = baton.temp;

async function run([command, ...args]: string[]): Promise<{ runMs: number; stdout: string }> {
  const startedAt = performance.now();
  const { stdout } = await promisify(execFile)(command!, args, { cwd, env });
  return { runMs: performance.now() - startedAt, stdout };
}

for (let session = 0; session < count; session++) await holdSession(baton);
const listed = (JSON.parse((await run([...baton.command, 'ps', '--json'])).stdout) as unknown[]).length;
if (listed !== count) throw new Error(`baton ps lists ${listed} of ${count} sessions.`);

// First, so that the last hosts have settled when the commands are timed.
const dashboard = await withPane(baton, ['attach'], (pane) => pane.shown('idle').then(() => idle(pane)));
const loads = [loadavg()[0]!];
const [bare, listings]: [Sample[], Sample[]] = [[], []];
for (let round = 0; round < ROUNDS; round++) {
  bare.push({ runMs: (await run([baton.command[0]!, '-e', '0'])).runMs });
  listings.push({ runMs: (await run([...baton.command, 'ps'])).runMs });
}
printTable(
  new Map([
    ['node -e 0', bare],
    [`baton ps, ${count} sessions`, listings],
    ['their dashboard', [dashboard]],
  ]),
);
printLoad([...loads, loadavg()[0]!]);
process.exit();
