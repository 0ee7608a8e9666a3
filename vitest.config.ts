import { readFileSync } from 'node:fs';
import { defineConfig } from 'vitest/config';
import { ROOT } from './scripts/build/layout.js';
import { patchedCode } from './scripts/build/patches.js';
import { groupTests } from './test/support/test-groups.ts';

const INK = /\/node_modules\/ink\//;

/** Tests draw with the same Ink as the built program. Reading its other files here avoids warnings about their maps. */
const patchInk = {
  name: 'patch-ink',
  load: (id: string) => (INK.test(id) ? (patchedCode(id) ?? readFileSync(id, 'utf8')) : undefined),
};

export default defineConfig({
  test: {
    // Tests mostly wait on processes, so a worker for every core still leaves room.
    maxWorkers: '100%',
    globalSetup: 'test/support/global-setup.ts',
    projects: Object.entries(groupTests(ROOT)).map(([name, include]) => ({
      plugins: [patchInk],
      test: {
        name,
        include,
        // Starting a process and loading the libraries for every file is slow. See setup.ts.
        isolate: name === 'isolated',
        server: { deps: { inline: [INK] } },
        setupFiles: 'test/support/setup.ts',
        // Tests wait on conditions, so these only bound a hang, with room for a busy machine.
        testTimeout: 90_000,
        hookTimeout: 90_000,
        expect: { poll: { timeout: 30_000, interval: 20 } },
      },
    })),
  },
});
