import { expect, test } from 'vitest';
import { item, KEYS, openTui } from './harness.ts';

test.each([
  ['one after the other', KEYS.esc + KEYS.esc],
  ['in one burst', '\x1b\x1b'],
])('two presses of Esc, %s, ask to rewind, and the prompt comes back', async (_name, keys) => {
  const tui = await openTui();
  tui.emit(item({ type: 'user', text: 'first' }));
  tui.type(keys);
  await expect.poll(() => tui.sent).toEqual([{ type: 'slash', name: 'rewind', argument: '' }]);
  tui.emit({ type: 'draft', text: 'try again' });
  await tui.shows('try again');
  tui.type(`${KEYS.esc}${KEYS.esc}${KEYS.enter}`);
  await expect
    .poll(() => tui.sent.slice(1))
    .toMatchObject([{ type: 'send', message: { text: 'try again' } }]);
});
