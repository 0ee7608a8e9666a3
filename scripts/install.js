import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './build/layout.js';

const SQLITE_ADDON = 'node_modules/better-sqlite3/build/Release/better_sqlite3.node';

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
  npm('install', '--include=dev', '--ignore-scripts', '--no-save');
}

/** Enough to run. */
export function installNativeModules() {
  if (existsSync(join(ROOT, SQLITE_ADDON))) return;
  console.error(
    'baton: setting up native modules. With no prebuilt binary to fetch, this takes a few minutes and needs Python, make and a C++ compiler…',
  );
  // SQLite goes last: its addon is the sign that all of this finished.
  npm('rebuild', 'node-pty');
  npm('rebuild', 'better-sqlite3');
}
