import { defineConfig } from 'vitest/config';
import { swapInk } from './scripts/build/ink-swaps.js';

export default defineConfig({
  // Tests draw with the same Ink as the built program.
  plugins: [swapInk],
  test: {
    server: {
      deps: {
        inline: ['ink', 'yoga-layout', 'wrap-ansi', 'terminal-size', 'es-toolkit'].map(
          (name) => new RegExp(`/node_modules/${name}/`),
        ),
      },
    },
    include: ['test/**/*.test.{ts,tsx}'],
    // Tests mostly wait on processes, so a worker for every core still leaves room.
    maxWorkers: '100%',
    globalSetup: 'test/support/global-setup.ts',
    setupFiles: 'bin/with-resolvers.js',
    // Tests wait on conditions, so these only bound a hang, with room for a busy machine.
    testTimeout: 90_000,
    hookTimeout: 90_000,
    expect: { poll: { timeout: 30_000, interval: 20 } },
  },
});
