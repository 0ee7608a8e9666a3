import { expect, onTestFinished, test, vi } from 'vitest';
import { createTuiStore, EventBatcher } from '../../src/tui/store.ts';

/** When each frame of a reply was drawn, if a word arrives every 5 ms. */
function framesOf(events, store, words) {
  const start = performance.now();
  const frames = [];
  const stop = store.subscribe(() => frames.push(performance.now() - start));
  for (let word = 0; word < words; word++) {
    events.push({ type: 'delta', channel: 'text', text: 'word ' });
    vi.advanceTimersByTime(5);
  }
  stop();
  return frames;
}

test('the first words of each reply are drawn as they come, and the rest in batches', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const store = createTuiStore({ columns: 80, rows: 24 });
  const events = new EventBatcher(store);

  const first = framesOf(events, store, 60);
  events.push({
    type: 'item',
    item: { type: 'assistant', id: 'a', at: 0, text: 'word '.repeat(60), calls: [] },
  });
  vi.advanceTimersByTime(1000);

  expect(first).toEqual([0, 5, 13, 29, 61, 125, 200, 275]);
  expect(framesOf(events, store, 60)).toEqual(first);
});
