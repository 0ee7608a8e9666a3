import { join } from 'node:path';
import { expect, test, vi } from 'vitest';
import { openServices } from '../../src/cli/composer/services.ts';
import { PNG } from '../support/images.ts';
import { createWorkspace } from '../support/tools.ts';
import { INFO, KEYS, openTui } from './harness.ts';

async function open() {
  const workspace = createWorkspace({ 'shot.png': PNG, 'bad.png': 'text' });
  const { attachPasted, withImages } = openServices({ HOME: workspace }, workspace);
  const tui = await openTui({
    services: { attachPasted, withImages },
    snapshot: { type: 'session', info: { ...INFO, workspace }, items: [], earlier: 0 },
  });
  const sent = (at) => vi.waitFor(() => tui.sent.filter(({ type }) => type === 'send')[at].message);
  return { tui, sent, dropped: `\x1b[200~'${join(workspace, 'shot.png')}'\x1b[201~` };
}

test('Enter right after a drop sends the image, and so does Enter after a refusal', async () => {
  const { tui, sent, dropped } = await open();
  tui.stdin.write(`${dropped} why?${KEYS.enter}`);
  const { id, text, images } = await sent(0);
  expect(text).toBe(`${images[0].label} why?`);
  tui.emit({ type: 'rejected', id, reason: 'The disk is full.' });
  await tui.shows('The disk is full.');
  tui.stdin.write(KEYS.enter);
  expect(await sent(1)).toMatchObject({ text, images });
});

test('one Backspace removes an image', async () => {
  const { tui, sent, dropped } = await open();
  tui.stdin.write(`a${dropped}`);
  await tui.shows('[Image: shot.png');
  tui.stdin.write(`${KEYS.backspace}${KEYS.enter}`);
  expect(await sent(0)).toEqual({ id: expect.any(String), kind: 'user', text: 'a', when: 'next-step' });
});

test('a message whose image cannot be read stays in the composer', async () => {
  const { tui } = await open();
  tui.stdin.write(`@bad.png why?${KEYS.enter}`);
  await tui.shows('bad.png is not a PNG');
  await tui.shows('@bad.png why?');
  expect(tui.sent).toEqual([]);
});

test.each(['review', 'révision', 'c++'])('a path that is dropped after /%s stays a path', async (name) => {
  const { tui, dropped } = await open();
  tui.emit({ type: 'commands', commands: [{ name, summary: 'Look it over' }] });
  tui.stdin.write(`/${name} ${dropped}${KEYS.enter}`);
  const argument = expect.stringMatching(/shot\.png'$/);
  await vi.waitFor(() => expect(tui.sent).toContainEqual({ type: 'slash', name, argument }));
});
