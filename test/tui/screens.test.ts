import { stripVTControlCharacters } from 'node:util';
import stringWidth from 'string-width';
import { describe, expect, test } from 'vitest';
import { screenRows, SCREENS } from './screens.ts';

const WIDTHS = Array.from({ length: 211 }, (_, n) => 40 + n);
const plainRows = (name, columns, rows = 24) =>
  screenRows(name, { columns, rows }).map((row) => stripVTControlCharacters(row).trimEnd());

describe.each(Object.keys(SCREENS))('%s', (name) => {
  test.each([40, 80])('at %i columns', (columns) => {
    expect(`\n${plainRows(name, columns).join('\n')}\n`).toMatchSnapshot();
  });

  test('fits every window, with no key hint cut short', () => {
    for (const columns of WIDTHS) {
      const height = 10 + (columns % 3) * 14;
      const rows = plainRows(name, columns, height);
      expect(rows.length).toBeLessThan(height);
      expect(rows.filter((row) => stringWidth(row) > columns)).toEqual([]);
      expect(rows.at(-1)).not.toMatch(/…$/);
    }
  });
});

test('the key that opens the team outlasts the rest of the status line', () => {
  for (const columns of WIDTHS) {
    expect(plainRows('team at work, never asking', columns).at(-1)).toMatch(/AUTO.*ctrl\+o team$/);
  }
});
