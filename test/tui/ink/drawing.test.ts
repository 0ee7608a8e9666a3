import { Writable } from 'node:stream';
import { expect, test } from 'vitest';
import stackRows from '../../../src/tui/ink/stack-rows.ts';
import { inWholeFrames } from '../../../src/tui/ink/whole-frames.ts';
import { item, openTui } from '../harness.ts';

const text = (nodeValue) => ({ nodeName: 'ink-text', childNodes: [{ nodeName: '#text', nodeValue }] });

test('finished rows are printed apart from the live ones, blank rows included', () => {
  const staticNode = { nodeName: 'ink-box', internal_static: true, childNodes: [text('done'), text('')] };
  const root = { staticNode, childNodes: [staticNode, text('\nlive')] };
  expect(stackRows(root)).toEqual({ output: '\nlive', outputHeight: 2, staticOutput: 'done\n\n' });
});

test('styles and links reach the terminal, and no other control does', () => {
  const kept = '\x1b[1mbold\x1b[22m \x1b]8;;https://example.com\x07link\x1b]8;;\x07';
  const { output } = stackRows({ childNodes: [text(`${kept}\x1b[2J\x1b]52;c;eA==\x07\r\x9b1A`)] });
  expect(output).toBe(`${kept}[2J]52;c;eA==1A`);
});

test('a frame is one write, and what is outside a frame is not held back', () => {
  const writes = [];
  const stream = inWholeFrames(
    new Writable({ write: (chunk, _, done) => done(void writes.push(`${chunk}`)) }),
  );
  for (const piece of ['before', '\x1b[?2026h', 'a', 'b', '\x1b[?2026l', 'after']) stream.write(piece);
  expect(writes).toEqual(['before', '\x1b[?2026hab\x1b[?2026l', 'after']);
});

test('nothing is erased from the first column down, which tmux would save to its scrollback', async () => {
  const tui = await openTui();
  tui.emit(item({ type: 'user', text: 'hello' }));
  await tui.shows('hello');
  await tui.resize(60, 20);
  const steps = tui.written.split('\x1b[J').slice(0, -1);
  expect(new Set(steps.map((before) => before.slice(-3)))).toEqual(new Set(['\x1b[C']));
  expect(await tui.count('Ask anything')).toBe(1);
});

test('every message is printed once and in order, though printed ones are forgotten', async () => {
  const tui = await openTui();
  const sent = Array.from({ length: 130 }, (_, n) => `message ${n}.`);
  for (const message of sent) {
    tui.emit(item({ type: 'user', text: message }));
    await Promise.resolve();
  }
  await tui.shows(sent.at(-1));
  expect((await tui.text()).match(/message \d+\./g)).toEqual(sent);
});
