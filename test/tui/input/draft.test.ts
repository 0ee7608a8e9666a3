import fc from 'fast-check';
import { expect, test } from 'vitest';
import { KeyDecoder } from '../../../src/tui/input/decoder.ts';
import { layOutDraft } from '../../../src/tui/input/field.ts';
import { draftOf, editDraft, emptyDraft, textOf } from '../../../src/tui/input/draft.ts';
import { widthOf } from '../../../src/tui/text/layout.ts';

const [UP, DOWN, RIGHT, LEFT, UNDO] = ['\x1b[A', '\x1b[B', '\x1b[C', '\x1b[D', '\x1f'];
const keysOf = (input) => new KeyDecoder().push(input);
const press = (draft, input, width) =>
  keysOf(input).reduce((now, key) => editDraft(now, key, width) ?? now, draft);
const shown = ({ text, cursor }) => `${text.slice(0, cursor)}|${text.slice(cursor)}`;

test.each([
  ['Backspace removes a whole emoji', 'a👨‍👩‍👧‍👦', '\x7f', 'a|'],
  ['arrows step over flags and accents', 'e\u0301🇫🇷🇯🇵', `${LEFT}${LEFT}`, 'e\u0301|🇫🇷🇯🇵'],
  ['three chords break the line', 'a', '\n\x1b\r\x1b[13;2u', 'a\n\n\n|'],
  ['Ctrl+W kills to a space', 'see src/a.ts', '\x17', 'see |'],
  ['Alt+Backspace kills one word', 'see src/a.ts', '\x1b\x7f', 'see src/a.|'],
  ['kills in a row are yanked together', 'a b c', '\x17\x17\x01\x19', 'b c|a '],
  ['Ctrl+K at the end joins lines', 'a\nb', `${UP}\x0b`, 'a|b'],
  ['Ctrl+T swaps', 'teh', '\x14', 'the|'],
  ['the column outlasts a short line', 'abcd\nx\nabc', `${UP}${UP}`, 'abc|d\nx\nabc'],
  ['a paste cannot carry escapes', '', '\x1b[200~a\x1b[2Jb\x1b[201~', 'ab|'],
])('%s', (_, text, input, expected) => {
  expect(shown(press(draftOf(text), input))).toBe(expected);
});

test('typing is undone by the word', () => {
  const typed = [...'one two'].reduce((draft, letter) => press(draft, letter), emptyDraft);
  expect(textOf(press(typed, UNDO))).toBe('one');
});

test.each(['\r', '\t', '\x02', '\x03', '\x0f', '\x12', UP, DOWN])('%j is left for the app', (input) => {
  expect(editDraft(draftOf('one line'), keysOf(input)[0])).toBeUndefined();
});

test('Up moves by wrapped rows when the width is known', () => {
  expect(shown(press(draftOf('alpha beta gam'), UP, 12))).toBe('alp|ha beta gam');
});

test('the cursor counts cells', () => {
  expect(layOutDraft(draftOf('天気'), 20, 5)).toEqual({ rows: ['天気'], cursor: { x: 4, y: 0 } });
  expect(layOutDraft(emptyDraft, 20, 5)).toEqual({ rows: [''], cursor: { x: 0, y: 0 } });
});

test('a tall draft scrolls with the cursor', () => {
  const draft = draftOf('1\n2\n3\n4\n5');
  expect(layOutDraft(draft, 20, 3)).toEqual({ rows: ['3', '4', '5'], cursor: { x: 1, y: 2 } });
  expect(layOutDraft(press(draft, UP.repeat(4)), 20, 3)).toEqual({
    rows: ['1', '2', '3'],
    cursor: { x: 1, y: 0 },
  });
});

test.each(['word ', 'line\n', 'x😀y'])('a 2 MB paste of %j can be edited', (unit) => {
  const text = unit.repeat(2 ** 21 / unit.length);
  const draft = press(editDraft(emptyDraft, { type: 'paste', text }), '!');
  expect(layOutDraft(draft, 80, 8).rows.at(-1)).toMatch(/!$/);
  expect(textOf(press(draft, UNDO)) === text).toBe(true);
});

test('after any keys the cursor is in view, and undo leads back to the start', () => {
  const keys = [
    'a',
    'word',
    ' ',
    '天',
    '👍🏽',
    '\n',
    '\x7f',
    '\x17',
    '\x15',
    '\x0b',
    '\x19',
    '\x14',
    '\x1b[200~\t\x1b[201~',
    UP,
    DOWN,
    LEFT,
    RIGHT,
  ];
  fc.assert(
    fc.property(fc.array(fc.constantFrom(...keys), { maxLength: 60, size: 'max' }), (input) => {
      const draft = input.reduce((now, key) => press(now, key, 10), draftOf('start'));
      const { rows, cursor } = layOutDraft(draft, 10, 3);
      expect(Math.max(...rows.map(widthOf), cursor.x + 1)).toBeLessThanOrEqual(10);
      expect(rows[cursor.y]).toBeDefined();
      expect(textOf(press(draft, UNDO.repeat(60)))).toBe('start');
    }),
  );
});
