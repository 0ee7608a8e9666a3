import { expect, test } from 'vitest';
import { item, KEYS, openTui } from './harness.ts';

const working = { type: 'status', status: { state: 'working' } };

test('the real cursor follows wide characters', async () => {
  const tui = await openTui();
  tui.type('天気');
  await tui.shows('› 天気');
  expect(tui.emulator.buffer.active.cursorX).toBe(6);
});

test('mid-run, Enter steers and Tab queues, and each waits on screen until delivered', async () => {
  const tui = await openTui();
  tui.emit(working);
  tui.type(`steer${KEYS.enter}later${KEYS.tab}`);
  await tui.shows('queued 1. steer (next step)\n  queued 2. later (after this run)');
  const [steer, later] = tui.sent.map((command) => command.message);
  expect([steer.when, later.when]).toEqual(['next-step', 'after-run']);

  tui.emit({ type: 'accepted', id: steer.id }, { type: 'inbox', messages: [{ ...later, state: 'waiting' }] });
  tui.emit(item({ type: 'user', text: 'steer' }));
  await tui.shows('› steer');
  expect((await tui.text()).match(/queued.*/g)).toEqual(['queued 1. later (after this run)']);
});

test('a rejected message returns to the composer with the reason', async () => {
  const tui = await openTui();
  tui.type(`precious${KEYS.enter}`);
  await expect.poll(() => tui.sent).toHaveLength(1);
  tui.emit({ type: 'rejected', id: tui.sent[0].message.id, reason: 'the disk is full' });
  await tui.shows('› precious');
  await tui.shows('the disk is full');
});

test('Enter on an empty composer releases held messages, and otherwise does nothing', async () => {
  const tui = await openTui();
  tui.type(KEYS.enter);
  await tui.text();
  tui.emit({
    type: 'inbox',
    messages: [{ id: 'a', kind: 'user', text: 'hi', when: 'next-step', state: 'held' }],
  });
  await tui.shows('held 1. hi');
  tui.type(KEYS.enter);
  await expect.poll(() => tui.sent).toEqual([{ type: 'release' }]);
});

test('Ctrl+C clears the draft, then interrupts, then quits', async () => {
  const tui = await openTui();
  tui.emit(working);
  tui.type(`oops${KEYS.ctrlC}`);
  expect(await tui.text()).not.toContain('oops');
  expect(tui.sent).toEqual([]);
  tui.type(KEYS.ctrlC);
  await expect.poll(() => tui.sent).toEqual([{ type: 'interrupt' }]);
  tui.type(KEYS.ctrlC);
  expect(await tui.exit).toBe(0);
});

test('a completed command that needs an argument waits for it', async () => {
  const tui = await openTui();
  tui.type('/ren');
  await tui.shows('/rename <title>  Name it');
  tui.type(`${KEYS.enter}New name${KEYS.enter}`);
  await expect.poll(() => tui.sent).toEqual([{ type: 'slash', name: 'rename', argument: 'New name' }]);
});

test('an unknown command keeps the draft, and a path is a message', async () => {
  const tui = await openTui();
  tui.type(`/etc${KEYS.enter}`);
  await tui.shows('No command /etc');
  tui.type(`/hosts is wrong${KEYS.enter}`);
  await expect.poll(() => tui.sent).toMatchObject([{ message: { text: '/etc/hosts is wrong' } }]);
});

test("/help lists the bindings and the agent's commands", async () => {
  const tui = await openTui();
  tui.type(`/help${KEYS.enter}`);
  await expect.poll(tui.text).toMatch(/ctrl\+b +Send the running/);
  tui.type('\x1b[C');
  await expect.poll(tui.text).toMatch(/Sessions[^]*\/rename <title> +Name it/);
});
