// What undo adds to a turn in a git repository of 190,000 files. Usage: npm run bench -- undo [FOLDER]
// A FOLDER keeps the repository for the next run.

import { execFileSync } from 'node:child_process';
import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { loadavg } from 'node:os';
import { join, resolve } from 'node:path';
import { TrackerThread } from '../src/workspace/undo/tracker-thread.ts';
import { createTempHome } from '../test/support/temp-home.ts';

const FOLDERS = 9500;
const FILES_EACH = 20;
const TURNS = 7;

const { root, home, env, ...temp } = createTempHome('baton-undo-');
const workspace = resolve(process.argv[2] ?? temp.workspace);
const run = (command: string): string =>
  execFileSync('sh', ['-c', command], { cwd: workspace, env }).toString();

function createRepository(): void {
  for (let folder = 0; folder < FOLDERS; folder++) {
    const path = join(workspace, `p${folder % 95}/m${folder}`);
    mkdirSync(path, { recursive: true });
    for (let file = 0; file < FILES_EACH; file++)
      writeFileSync(join(path, `f${file}.ts`), `export const v${folder}_${file} = ${file};\n`.repeat(60));
  }
  run('mkdir node_modules; git init -q; git -c core.bigFileThreshold=1 add .');
  run('git -c user.name=a -c user.email=a@example.com commit -qm a');
  writeFileSync(join(workspace, '.git/baton-bench'), '');
}

async function timed(task: () => unknown): Promise<number> {
  const started = performance.now();
  await task();
  return performance.now() - started;
}

if (!existsSync(join(workspace, '.git/baton-bench'))) {
  mkdirSync(workspace, { recursive: true });
  if (run('ls -A')) throw new Error(`${workspace} is not empty. Name a new folder.`);
  createRepository();
}
run('git status');

const dataDir = join(root, 'data');
const tracker = new TrackerThread({ session: 'bench', workspace, home, dataDir, env }, () => false);
const memoryBefore = process.memoryUsage.rss();
const megabytes = (bytes: number): number => Math.round(bytes / 1e6);
const rows = [];
for (let turn = 1; turn <= TURNS; turn++) {
  const status = await timed(() => run('git status'));
  const undo = await timed(async () => {
    await tracker.watchWorkspace({ id: `${turn}`, label: 'turn' });
    appendFileSync(join(workspace, `p${turn}/m${turn}/f0.ts`), '// changed\n');
    await tracker.call('record');
  });
  rows.push({
    'git status, ms': Math.round(status),
    'undo, ms': Math.round(undo),
    ratio: Number((undo / status).toFixed(1)),
    'peak added, MB': megabytes(process.resourceUsage().maxRSS * 1024 - memoryBefore),
  });
}
for (let plan; (plan = await tracker.call('plan', 'undo'));)
  await tracker.revert(
    'undo',
    plan.conflicts.map(({ name }) => name),
  );
await tracker.release();

console.table(rows);
const stored = megabytes(parseInt(run(`du -sk '${dataDir}'`), 10) * 1024);
console.log(`The store takes ${stored} MB. Load average: ${loadavg()[0]?.toFixed(1)}.`);
const left = run('git status --short');
temp.remove();
if (left) throw new Error(`/undo left changes:\n${left}`);
