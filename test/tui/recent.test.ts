import { expect, test } from 'vitest';
import { RecentItems } from '../../src/tui/viewer/viewer.ts';

test('200 MB of tool output leaves a bounded end of it', () => {
  const recent = new RecentItems();
  const output = 'x'.repeat(1_000_000);
  for (let n = 0; n < 200; n++) recent.hear({ type: 'item', item: { type: 'tool', id: `${n}`, output } });
  expect(JSON.stringify(recent.items).length).toBeLessThan(1_100_000);
  expect(recent.items.at(-1).id).toBe('199');
});
