import { expect, test } from 'vitest';
import { INFO, item, openTui } from './harness.ts';

test('a long resumed session is printed in order, before what follows it', async () => {
  const tui = await openTui();
  const texts = Array.from({ length: 21 }, (_, n) => `entry ${n}.`);
  const events = texts.map((text, n) =>
    item(n % 2 ? { type: 'assistant', text, calls: [] } : { type: 'user', text }),
  );
  const items = events.slice(0, -1).map((event) => event.item);
  tui.emit({ type: 'session', info: INFO, items, earlier: 0 }, events.at(-1));
  await tui.shows(texts.at(-1));
  expect((await tui.text()).match(/entry \d+\./g)).toEqual(texts);
  expect(await tui.text()).not.toContain('cut off');
});
