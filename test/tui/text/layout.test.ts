import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { fit, widthOf, wrap } from '../../../src/tui/text/layout.ts';
import { theme } from '../../../src/tui/theme.ts';

const texts = fc
  .array(
    fc.constantFrom('a', 'word', ' ', '天', 'é', 'e\u0301', '👨‍👩‍👧', '1️⃣', '✓', '▶️', '—', theme.bold('b c')),
    { maxLength: 40 },
  )
  .map((parts) => parts.join(''));

test('the fast paths measure as string-width does', () => {
  for (let code = 0x20; code < 0x2800; code += 1) {
    const character = String.fromCharCode(code);
    if (widthOf(character) !== stringWidth(character)) expect.fail(`U+${code.toString(16)}`);
  }
  fc.assert(fc.property(texts, (text) => widthOf(text) === stringWidth(text)));
});

test('wraps at spaces, and inside a word only when it must', () => {
  expect(wrap('one two three\n\n  abcdefghij', 7)).toEqual(['one two', 'three', '', '  abcde', 'fghij']);
});

test('a style is closed and reopened at a break', () => {
  expect(wrap(theme.bold('one two'), 4)).toEqual([theme.bold('one'), theme.bold('two')]);
});

test('rows fit and lose nothing but spaces', () => {
  const letters = (text) => text.replace(/ |\p{Cc}\[\d+m/gu, '');
  fc.assert(
    fc.property(texts, fc.integer({ min: 2, max: 20 }), (text, width) => {
      const rows = wrap(text, width);
      expect(Math.max(...[...rows, fit(text, width)].map((row) => stringWidth(row)))).toBeLessThanOrEqual(
        width,
      );
      expect(letters(rows.join(''))).toBe(letters(text));
    }),
  );
});

test('fit cuts with an ellipsis and closes styles', () => {
  expect(fit('exact', 5)).toBe('exact');
  expect(fit(theme.bold('天気予報'), 6)).toBe(theme.bold('天気…'));
});
