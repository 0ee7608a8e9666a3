import { expect, onTestFinished, test, vi } from 'vitest';
import { progressPrinter } from '../../src/cli/headless/progress.ts';

test('a server that is polled every second gets a line every 30', () => {
  const write = vi.spyOn(process.stderr, 'write').mockReturnValue(true);
  onTestFinished(() => write.mockRestore());
  const print = progressPrinter();
  for (let attempt = 1; attempt <= 70; attempt++) {
    const retry = { reason: 'loading', attempt, at: attempt * 1000 };
    print({ type: 'status', status: { state: 'working', detail: `loading ${attempt}`, retry } });
  }
  expect(write.mock.calls.flat()).toEqual(['… loading 1\n', '… loading 31\n', '… loading 61\n']);
});
