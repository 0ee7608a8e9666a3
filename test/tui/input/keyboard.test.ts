import { PassThrough } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect, test, vi } from 'vitest';
import { Keyboard } from '../../../src/tui/input/keyboard.ts';
import { chordOf } from '../../../src/tui/input/keys.ts';

function setUp() {
  const stdin = Object.assign(new PassThrough(), { setRawMode: vi.fn() });
  const written = [];
  const keys = [];
  const keyboard = new Keyboard(stdin, { write: (text) => written.push(text) }, (key) =>
    keys.push(key.text ?? chordOf(key)),
  );
  return { stdin, written, keys, keyboard };
}

test('a line feed is Enter if typed before the start, and Ctrl+J after', async () => {
  const { stdin, keys, keyboard } = setUp();
  stdin.write('early\n');
  keyboard.start();
  await setImmediate();
  await setImmediate();
  stdin.write('\n\x1b');
  await vi.waitFor(() => expect(keys).toEqual(['early', 'enter', 'ctrl+j', 'esc']));
});

test('stopping undoes each mode once and leaves the input for someone else', async () => {
  const { stdin, written, keys, keyboard } = setUp();
  keyboard.start();
  keyboard.stop();
  keyboard.stop();
  stdin.write('later');
  await setImmediate();
  expect(written).toEqual(['\x1b[?2004h\x1b[>5u\x1b[>4;2m', '\x1b[>4m\x1b[<u\x1b[?2004l']);
  expect(stdin.setRawMode.mock.calls).toEqual([[true], [false]]);
  expect(keys).toEqual([]);
  keyboard.start();
  await vi.waitFor(() => expect(keys).toEqual(['later']));
});

test('lines that arrive together are one paste, brackets or not', async () => {
  const { stdin, keys, keyboard } = setUp();
  keyboard.start();
  stdin.write('why?\r!touch a');
  stdin.write('\rimport os\r');
  await vi.waitFor(() => expect(keys).toEqual(['why?\n!touch a\nimport os\n']));
});
