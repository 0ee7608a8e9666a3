import { expect, onTestFinished, test, vi } from 'vitest';
import { InboxThrottle } from '../../src/cli/headless/inbox-throttle.ts';

function queue(count) {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const printed = [];
  const { emit } = new InboxThrottle((event) => printed.push(event.messages?.length ?? event.type));
  for (let length = 1; length <= count; length++) {
    emit({ type: 'inbox', messages: Array.from({ length }) });
    vi.advanceTimersByTime(10);
  }
  return { printed, emit };
}

test('ten times the messages are listed at most twelve times as much, and the last list is whole', () => {
  const [few, many] = [50, 500].map((count) => {
    const { printed } = queue(count);
    vi.runAllTimers();
    expect(printed.at(-1)).toBe(count);
    return printed.reduce((sum, length) => sum + length);
  });
  expect(many).toBeLessThan(few * 12);
});

test('the inbox is up to date before the session rests', () => {
  const { printed, emit } = queue(40);
  emit({ type: 'status', status: { state: 'idle' } });
  expect(printed.slice(-2)).toEqual([40, 'status']);
});
