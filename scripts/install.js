import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './build/layout.js';

const SQLITE_ADDON = 'node_modules/better-sqlite3/build/Release/better_sqlite3.node';
const PTY_ADDON = 'node_modules/node-pty/build/Release/pty.node';
const PTY_HELPER = `node_modules/node-pty/prebuilds/${process.platform}-${process.arch}/spawn-helper`;

function readJson(path) {
  const file = join(ROOT, path);
  return existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : undefined;
}

function arePackagesInstalled() {
  const { dependencies, devDependencies } = readJson('package.json');
  const locked = readJson('package-lock.json')?.packages;
  return Object.keys({ ...dependencies, ...devDependencies }).every((name) => {
    const installed = readJson(`node_modules/${name}/package.json`);
    return installed && (!locked || installed.version === locked[`node_modules/${name}`]?.version);
  });
}

function npm(...args) {
  // Under `npm install -g`, the environment would make this npm global too. Its output must stay off our stdout.
  const { status } = spawnSync('npm', [...args, '--global=false'], { cwd: ROOT, stdio: ['ignore', 2, 2] });
  if (status === 0) return;
  console.error(`baton: \`npm ${args.join(' ')}\` failed; see above.`);
  process.exit(1);
}

/** Enough to build. Runs no install scripts, so `prepare` can call it without calling itself. */
export function installPackages() {
  if (arePackagesInstalled()) return;
  console.error('baton: installing dependencies…');
  // Ink asks for Node 22, which npm would warn of. The build supplies what it needs on Node 20.
  npm(
    'install',
    '--include=dev',
    '--ignore-scripts',
    '--no-save',
    '--loglevel=error',
    '--no-audit',
    '--no-fund',
  );
}

/** Enough to run. */
export function installSqlite() {
  if (existsSync(join(ROOT, SQLITE_ADDON))) return;
  console.error(
    'baton: setting up SQLite. With no prebuilt binary to fetch, this takes a few minutes and needs Python, make and a C++ compiler…',
  );
  npm('rebuild', 'better-sqlite3');
}

/** Only tests and benchmarks need it, and on Linux it is always compiled. */
export function installPseudoTerminal() {
  const helper = join(ROOT, PTY_HELPER);
  // node-pty 1.1.0 ships its macOS helper without the execute bit, and then starts nothing.
  if (existsSync(helper)) return chmodSync(helper, 0o755);
  if (existsSync(join(ROOT, PTY_ADDON))) return;
  console.error('baton: compiling node-pty, which needs Python, make and a C++ compiler…');
  npm('rebuild', 'node-pty');
}
