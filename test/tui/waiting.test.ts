import { expect, test } from 'vitest';
import { INFO, item, KEYS, openTui } from './harness.ts';

const message = (id, fields) => ({
  id,
  kind: 'user',
  text: id,
  when: 'after-run',
  state: 'waiting',
  ...fields,
});
const inbox = (...messages) => ({ type: 'inbox', messages });

async function waitingFor(...ids) {
  const tui = await openTui();
  tui.emit({ type: 'status', status: { state: 'working' } }, inbox(...ids.map((id) => message(id))));
  return tui;
}

test('the selection follows a moved message, and Esc leaves the list without interrupting', async () => {
  const tui = await waitingFor('one', 'two');
  tui.type(KEYS.up + KEYS.shiftUp);
  await tui.shows('enter to edit · shift+↑↓ to move · backspace to drop · esc to go back');
  tui.emit(inbox(message('two'), message('one')));
  await tui.shows('› queued 1. two');
  tui.type(KEYS.esc);
  await tui.shows('↑ to select');
  expect(tui.sent).toEqual([{ type: 'move', id: 'two', by: -1 }]);
});

test('a repeating Backspace drops one message', async () => {
  const tui = await waitingFor('one', 'two');
  tui.type(`${KEYS.up}${KEYS.backspace.repeat(3)}next`);
  await tui.shows('› next');
  expect(tui.sent).toEqual([{ type: 'drop', id: 'two' }]);
});

test('an edit stays in the composer until it is stored', async () => {
  const tui = await waitingFor('one');
  tui.type(`${KEYS.up}${KEYS.enter} more${KEYS.enter}`);
  await expect.poll(() => tui.sent).toEqual([{ type: 'edit', id: 'one', text: 'one more' }]);
  tui.emit(item({ type: 'info', level: 'error', text: 'The disk is full.' }));
  await tui.shows('› one more');
  tui.emit(inbox(message('one', { text: 'one more' })));
  await tui.shows('queued 1. one more');
  expect(await tui.count('one more')).toBe(1);
});

test('an edit overtaken by delivery is kept, and can be sent as a new message', async () => {
  const tui = await waitingFor('one');
  tui.type(`${KEYS.up}${KEYS.enter} more`);
  await tui.shows('› one more');
  tui.emit(inbox());
  await tui.shows('went out unedited');
  tui.type(`!${KEYS.enter}`);
  await expect.poll(() => tui.sent).toMatchObject([{ type: 'send', message: { text: 'one more!' } }]);
});

test('a long list scrolls to the selection', async () => {
  const tui = await waitingFor(...Array.from({ length: 40 }, (_, n) => `m${n + 1}`));
  await tui.shows('… 35 more');
  tui.type(KEYS.up + KEYS.pageUp);
  await tui.shows('› queued 35. m35');
  await tui.shows('… 32 above · 3 below');
});

test('a wake-up shows when it is due, and can be dropped but not edited', async () => {
  const tui = await openTui();
  tui.emit(inbox(message('w', { kind: 'wakeup', title: 'check CI', dueAt: Date.now() + 5_430_000 })));
  await tui.shows('wake-up: check CI (in 1h30m)');
  tui.type(KEYS.up);
  await tui.shows('  backspace to drop · esc to go back');
  tui.type(KEYS.backspace);
  await expect.poll(() => tui.sent).toEqual([{ type: 'drop', id: 'w' }]);
});

test('a held notice does not offer to be sent', async () => {
  const tui = await openTui();
  tui.emit(inbox(message('n', { kind: 'notice', title: 'job-1 ended', state: 'held' })));
  await tui.shows('notice: job-1 ended (with your next message)');
  await tui.shows('Ask anything');
});

test('another session starts under a divider, with nothing left of the last one but what was typed', async () => {
  const tui = await waitingFor('one');
  await tui.shows('baton · /shop');
  tui.type(`${KEYS.up}${KEYS.enter} more`);
  await tui.shows('› one more');
  tui.emit({ type: 'session', info: { ...INFO, id: 'next' }, items: [], earlier: 0 });
  await tui.shows('─ New session ─');
  expect(await tui.text()).not.toMatch(/queued|working|to save/);
  expect(await tui.text()).toContain('› one more');
});
