import { expect, test } from 'vitest';
import { item, KEYS, openTui, startTui } from './harness.ts';

const note = (text) => item({ type: 'info', level: 'info', text });

function expectRestored(tui) {
  expect(tui.stdin.isRaw).toBe(false);
  expect(tui.emulator.modes.bracketedPasteMode).toBe(false);
  expect(tui.written.lastIndexOf('\x1b[?25h')).toBeGreaterThan(tui.written.lastIndexOf('\x1b[?25l'));
}

test('keys work before the agent has opened, and its commands wait in order', async () => {
  const opening = Promise.withResolvers();
  const tui = startTui({ opening: opening.promise, prompt: 'first' });
  tui.type(`second${KEYS.enter}`);
  await tui.shows('queued 2. second');
  opening.resolve();
  await expect.poll(() => tui.sent.map(({ message }) => message.text)).toEqual(['first', 'second']);
});

test('the composer is drawn before Ink has loaded, and Ink takes its place', async () => {
  const tui = startTui({ options: { draft: 'one\ntwo' } });
  tui.type('!');
  expect(tui.written).toContain('two');
  await tui.opened;
  tui.type('?');
  await tui.shows('two!?');
  expect([await tui.count('› one'), await tui.count('two'), await tui.count('Ask anything')]).toEqual([
    1, 1, 0,
  ]);
});

test('quitting before Ink has loaded leaves nothing on the screen', async () => {
  const tui = startTui();
  tui.type('\x04');
  expect(await tui.exit).toBe(0);
  expect(await tui.text()).not.toContain('Ask anything');
  expectRestored(tui);
});

test('an agent that cannot open restores the terminal and rethrows', async () => {
  const opening = Promise.withResolvers();
  const tui = startTui({ opening: opening.promise });
  await tui.shows('Ask anything');
  opening.reject(new Error('no such session'));
  await expect(tui.exit).rejects.toThrow('no such session');
  expect(await tui.text()).toBe('');
  expectRestored(tui);
});

test('/quit closes the agent and leaves only the transcript', async () => {
  const tui = await openTui();
  tui.emit({ type: 'delta', channel: 'text', text: 'half a reply' });
  tui.type(`/quit${KEYS.enter}`);
  expect(await tui.exit).toBe(0);
  expect(tui.closed).toBe(true);
  expect(await tui.text()).toMatch(/half a reply$/);
  expectRestored(tui);
});

test('a launched program has the terminal to itself, and the screen catches up even if it fails', async () => {
  const tui = await openTui();
  tui.emit(note('before'));
  tui.type('my draft');
  await tui.shows('my draft');
  tui.runLaunch = async () => {
    expect(await tui.text()).toMatch(/before$/);
    expectRestored(tui);
    const written = tui.written;
    tui.emit(note('meanwhile'));
    await tui.resize(60, 24);
    tui.type('theirs');
    await tui.text();
    expect(String(tui.stdin.read())).toBe('theirs');
    expect(tui.written).toBe(written);
    throw new Error('it failed');
  };
  tui.emit({ type: 'launch', id: 'a', launch: {} });
  await expect.poll(() => tui.sent).toEqual([{ type: 'launch-ended', id: 'a', error: 'it failed' }]);
  tui.type('!');
  await tui.shows('› my draft!');
  expect((await tui.text()).match(/before|meanwhile/g)).toEqual(['before', 'meanwhile']);
});
