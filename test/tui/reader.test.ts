import { expect, test } from 'vitest';
import { INFO, item, KEYS, openTui } from './harness.ts';

const CTRL_S = '\x13';
const tool = (fields) =>
  item({ type: 'tool', callId: 'c', name: 'bash', title: 'make', status: 'ok', output: '', ...fields });
const reply = (text, more) => item({ type: 'assistant', text, calls: [], ...more });

test('folded output and reasoning open in a viewer that leaves the scrollback as it was', async () => {
  const tui = await openTui();
  const output = Array.from({ length: 100 }, (_, n) => `out-${n}.`).join('\n');
  tui.emit(reply('Building.', { reasoning: 'a private plan' }), tool({ output }));
  await tui.shows('ctrl+s for more');
  const before = await tui.text();
  expect(before).toContain('Reasoned');
  expect(before).not.toMatch(/private plan|out-0/);
  tui.type(CTRL_S);
  await tui.shows('out-80.');
  tui.type('g');
  await tui.shows('a private plan');
  tui.type('q');
  await expect.poll(tui.text).toBe(before);
});

test('what arrives behind the viewer is printed once it closes', async () => {
  const tui = await openTui();
  tui.type(`/help${KEYS.enter}`);
  await tui.shows('esc to close');
  tui.emit(reply('Meanwhile.'));
  expect(await tui.count('Meanwhile.')).toBe(0);
  tui.type(KEYS.esc);
  await expect.poll(() => tui.count('Meanwhile.')).toBe(1);
});

test('ending in the viewer leaves the alternate screen', async () => {
  const tui = await openTui();
  tui.type(`/help${KEYS.enter}`);
  await tui.shows('esc to close');
  tui.stdin.emit('end');
  await tui.exit;
  await tui.text();
  expect(tui.emulator.buffer.active.type).toBe('normal');
  expect(tui.stdin.isRaw).toBe(false);
});

test('screen-clearing codes in a flood of output have no effect, folded or opened', async () => {
  const tui = await openTui();
  tui.emit(reply('Still here.'));
  const output = `${'\x1b[2J\x1b[3J\x1bc\x1b]52;c;eA==\x07noise\n'.repeat(30_000)}the end`;
  tui.emit(tool({ output }));
  await tui.shows('the end');
  tui.type(CTRL_S);
  await tui.shows('esc to close');
  tui.type('q');
  await tui.shows('Still here.');
  for (const code of ['\x1b[2J', '\x1b[3J', '\x1bc', '\x1b]52']) expect(tui.written).not.toContain(code);
  expect(tui.written.length).toBeLessThan(20_000);
});

// On a Mac, pbcopy would take it, and replace the developer's clipboard.
test.skipIf(process.platform === 'darwin')(
  '/copy sends the last reply to the terminal, and does not claim that it arrived',
  async () => {
    const tui = await openTui();
    tui.type(`/copy${KEYS.enter}`);
    await tui.shows('no reply to copy');
    tui.emit(reply('**天気**'), reply(''));
    tui.type(`/copy${KEYS.enter}`);
    await tui.shows('Asked the terminal');
    expect(tui.written).toContain(`\x1b]52;c;${Buffer.from('**天気**').toString('base64')}\x07`);
  },
);

test('an agent that is still working is not ticked off', async () => {
  const tui = await openTui();
  tui.emit(tool({ name: 'agent_spawn', title: 'a1', metadata: { stillWorking: true } }));
  await tui.shows('○ Start agent a1 · in the background');
});

test('a resumed turn says that it was cut off only if it has no reply', async () => {
  const tui = await openTui();
  const resume = (...events) =>
    tui.emit({ type: 'session', info: INFO, items: events.map((event) => event.item), earlier: 0 });
  const asked = item({ type: 'user', text: 'go' });
  resume(asked, reply('Done.'), tool());
  expect(await tui.count('cut off')).toBe(0);
  resume(asked);
  resume(asked, reply('', { calls: [{ id: 'c' }] }), tool());
  expect(await tui.count('cut off')).toBe(2);
});
