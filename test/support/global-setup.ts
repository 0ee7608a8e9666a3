import { build } from '../../scripts/build/build.js';
import { isBuildFresh } from '../../scripts/build/freshness.js';

export async function setup() {
  try {
    if (!isBuildFresh()) await build();
  } catch (error) {
    // The run fails, but tests that import the source directly can still say something useful.
    console.error(`dist/ is out of date, so this run fails whatever its tests say. ${error}`);
    process.exitCode = 1;
  }
}
