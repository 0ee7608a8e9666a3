import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KeyDecoder } from '../../../src/tui/input/decoder.ts';
import { chordOf } from '../../../src/tui/input/keys.ts';

const spell = (key) => (key.type === 'key' ? chordOf(key) : `${key.type}:${key.text}`);
const decode = (input) => new KeyDecoder().push(input).map(spell);

test.each([
  ['\r', 'enter'],
  ['\n', 'ctrl+j'],
  ['\x7f', 'backspace'],
  ['\x03', 'ctrl+c'],
  ['\x1f', 'ctrl+_'],
  ['\x1b\r', 'alt+enter'],
  ['\x1bb', 'alt+b'],
  ['\x1bOA', 'up'],
  ['\x1b\x1b[D', 'alt+left'],
  ['\x1b[1;5C', 'ctrl+right'],
  ['\x1b[3~', 'delete'],
  ['\x1b[Z', 'shift+tab'],
  ['\x1b[13;2u', 'shift+enter'],
  ['\x1b[27;2;13~', 'shift+enter'],
  ['\x1b[27u', 'esc'],
  ['\x1b[99;133u', 'ctrl+c'],
  ['\x1b[1089::99;5u', 'ctrl+c'],
  ['\x1b[27;2;65~', 'text:A'],
  ['\x1b[57414u', 'enter'],
])('%j is %s', (input, key) => {
  expect(decode(input)).toEqual([key]);
});

test.each([
  ['104;5u', '\b'],
  ['109;5u', '\r'],
  ['105;5u', '\t'],
  ['106;5u', '\n'],
  ['27;5;109~', '\r'],
  ['91;5u', '\x1b[27u'],
  ['47;5u', '\x1f'],
  ['45:95;6u', '\x1f'],
  ['99:67;6u', '\x03'],
  ['13;5u', '\r'],
  ['127;2u', '\x7f'],
  ['104;7u', '\x1b\b'],
  ['98:66;4u', '\x1bB'],
  ['1088::104;5u', '\b'],
  ['27;5;1089~', '\x03'],
  ['968;5u', '\x03'],
  ['1489;5u', '\x03'],
  ['1080::98;3u', '\x1bb'],
  ['57403;129u', '4'],
  ['57410u', '/'],
  ['57415u', '='],
])('CSI %s means what %j does', (extended, plain) => {
  expect(decode(plain)).toHaveLength(1);
  expect(decode(`\x1b[${extended}`)).toEqual(decode(plain));
});

test('every key in one read acts', () => {
  expect(decode('\x1b[B\x1b[Bok\r')).toEqual(['down', 'down', 'text:ok', 'enter']);
});

test('replies from the terminal and unknown keys are ignored', () => {
  const noise =
    '\x1b[?1u\x1b[?62;4c\x1b[12;1R\x1b]11;rgb:00/00/00\x07\x1bP>|tmux\x1b\\\x1b[I\x1b[15~\x1b[99999999u';
  expect(decode(`${noise}a`)).toEqual(['text:a']);
});

test('a lone Esc is a key once nothing follows it', () => {
  const decoder = new KeyDecoder();
  expect(decoder.push('\x1b')).toEqual([]);
  expect(decoder.flush().map(spell)).toEqual(['esc']);
  expect(decoder.waitMs).toBeUndefined();
});

test('a paste that never ends is kept', () => {
  const decoder = new KeyDecoder();
  decoder.push('\x1b[200~half of it');
  expect(decoder.flush().map(spell)).toEqual(['paste:half of it']);
});

test('sequences, characters and pastes survive any split into reads', () => {
  const bytes = Buffer.from('天\x1b[1;5D\x1b]11;x\x1b\\\x1b[200~a\rb\r\n😀\x1b[13;1ud\x1b[201~\r');
  fc.assert(
    fc.property(fc.array(fc.nat(bytes.length), { maxLength: 40, size: 'max' }), (cuts) => {
      const decoder = new KeyDecoder();
      const edges = [0, ...cuts.toSorted((a, b) => a - b)];
      const keys = edges.flatMap((start, index) => decoder.push(bytes.subarray(start, edges[index + 1])));
      expect(keys.map(spell)).toEqual(['text:天', 'ctrl+left', 'paste:a\nb\n😀\nd', 'enter']);
    }),
  );
});
