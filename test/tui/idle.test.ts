import { expect, onTestFinished, test, vi } from 'vitest';
import { item, openTui } from './harness.ts';

test('once a run has ended, nothing is written however long it waits', async () => {
  vi.useFakeTimers({
    toFake: ['setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'Date'],
    shouldAdvanceTime: true,
  });
  onTestFinished(() => void vi.useRealTimers());
  const tui = await openTui();
  async function writtenInAMinute() {
    const before = tui.written.length;
    await vi.advanceTimersByTimeAsync(60_000);
    await tui.text();
    return tui.written.slice(before);
  }

  tui.emit({ type: 'status', status: { state: 'working' } });
  await tui.shows('working');
  expect(await writtenInAMinute()).not.toBe('');

  tui.emit(item({ type: 'assistant', text: 'Finished.' }), { type: 'status', status: { state: 'idle' } });
  await tui.shows('Ask anything');
  expect(await writtenInAMinute()).toBe('');
});
