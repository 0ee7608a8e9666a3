// Does whatever a checkout still needs, and says so.
//   --build-only  skips the native modules, which only running needs
//   --run-only    skips the one that only tests and benchmarks need
//   --force       builds even if nothing changed
//   --pack        also drops the chunks of earlier builds at once

import { parseArgs } from 'node:util';
import { isBuildFresh } from './build/freshness.js';
import { installPackages, installPseudoTerminal, installSqlite } from './install.js';

const flag = { type: 'boolean' };
const { values: flags } = parseArgs({
  options: { 'build-only': flag, 'run-only': flag, force: flag, pack: flag },
});

installPackages();
if (!flags['build-only']) installSqlite();
if (!flags['build-only'] && !flags['run-only']) installPseudoTerminal();

if (flags.force || flags.pack || !isBuildFresh()) {
  console.error('baton: building…');
  // Imported late because it needs esbuild, which may only just have been installed.
  const { build } = await import('./build/build.js');
  try {
    await build(flags.pack ? { keepReplacedMs: 0 } : {});
  } catch (error) {
    console.error(`baton: ${error.message}`);
    process.exit(1);
  }
}
