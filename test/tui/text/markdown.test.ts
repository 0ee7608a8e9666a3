import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { widthOf } from '../../../src/tui/text/layout.ts';
import { renderMarkdown } from '../../../src/tui/text/markdown.ts';

const plain = (text, width = 30) => renderMarkdown(text, width).map(stripVTControlCharacters);

test('blocks are indented and spaced', () => {
  expect(plain('# Plan\nDo **this**.\n> why\n```sh\nls\n```')).toEqual([
    '  Plan',
    '',
    '  Do this.',
    '',
    '  │ why',
    '',
    '    ls',
  ]);
});

test('list items hang, nest and tick', () => {
  expect(plain('1. a first item that has to wrap\n   - [x] done\n   - plain\n2. b')).toEqual([
    '  1. a first item that has to',
    '     wrap',
    '     ✓ done',
    '     • plain',
    '  2. b',
  ]);
});

test('a link shows its address once', () => {
  expect(plain('[docs](https://a.dev) https://b.dev', 60)).toEqual(['  docs (https://a.dev) https://b.dev']);
});

test('generics, tildes and ampersands stay as written', () => {
  expect(plain('Array<string> ~5~ a && b `&lt;` &lt;', 60)).toEqual(['  Array<string> ~5~ a && b &lt; <']);
});

test.each([
  'pkg/__init__.py and __name__ and _private_',
  'src/**/*.ts and test/**/*.ts',
  '**/node_modules/** or **/*.js and lib/**',
  '*.test.* and *_spec.rb or spec_*',
  'a*b*c and 2**3 + 4**5',
  'src\\*.ts, pkg\\__init__.py, \\\\host\\.git',
  'vector<std::string> and handlers[name](event)',
])('%s keeps every character', (text) => {
  expect(plain(text, 80)).toEqual([`  ${text}`]);
});

test('emphasis beside names is still emphasis', () => {
  expect(plain('**__init__.py**, (*this*) ***and*** **/help** **.env** \\*', 80)).toEqual([
    '  __init__.py, (this) and /help .env *',
  ]);
});

test('a wrapped line of code is marked', () => {
  expect(plain('```\nfirst second\nthird\n```', 12)).toEqual(['    first', '  ↳ second', '    third']);
});

test('a table is aligned, or listed when it cannot fit', () => {
  const table = '| File name | Line count |\n|-|-:|\n| a.ts | 7 |';
  expect(plain(table)).toEqual([
    '  File name  Line count',
    '  ─────────  ──────────',
    '  a.ts                7',
  ]);
  expect(plain(table, 18)).toEqual(['  File name: a.ts', '  Line count: 7']);
});

test('escapes cannot get through, even as character references', () => {
  expect(renderMarkdown('a\x1b[2Jb &#27;[2J [c](&#27;[2J) <http://a.b/&#27;[2J>', 80).join('')).not.toContain(
    '\x1b[2J',
  );
});

test.each([50, 2000, 20_000])('quotes %i deep keep their text and fit', (depth) => {
  const rows = plain(`${'>'.repeat(depth)} deep`);
  expect(rows.join('')).toContain('deep');
  expect(Math.max(...rows.map(widthOf))).toBeLessThanOrEqual(30);
});
