// Runs benchmarks one after another. Usage: npm run bench [-- NAME... [OPTION...]]

import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';

const BENCHMARKS = ['terminal', 'long-session', 'sessions', 'drawing', 'index', 'team', 'undo'];

const words = process.argv.slice(2);
const named = words.filter((word) => BENCHMARKS.includes(word));
const options = words.filter((word) => !BENCHMARKS.includes(word));
if (options.length > 0 && named.length !== 1) {
  console.error(
    `Usage: npm run bench [-- NAME...], with any of ${BENCHMARKS.join(', ')}. Options go with a single name.`,
  );
  process.exit(2);
}

for (const name of named.length > 0 ? named : BENCHMARKS) {
  console.log(`\n## ${name}\n`);
  const file = fileURLToPath(new URL(`${name}.ts`, import.meta.url));
  const { status } = spawnSync(process.execPath, [...process.execArgv, file, ...options], {
    stdio: 'inherit',
  });
  if (status !== 0) process.exitCode = status ?? 1;
}
