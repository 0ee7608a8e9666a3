import { stripVTControlCharacters } from 'node:util';
import { expect, test } from 'vitest';
import { renderDiff, verbatimDiff } from '../../../src/tui/text/diff.ts';
import { renderItem } from '../../../src/tui/text/item.ts';

const plain = (item, width = 40) => renderItem(item, width).map(stripVTControlCharacters);
const tool = (fields) => ({ type: 'tool', name: 'read', title: 'a.ts', status: 'ok', output: '', ...fields });

test('a prompt hangs from its sign, and a huge one loses its middle', () => {
  expect(plain({ type: 'user', text: 'fix the test' }, 10)).toEqual(['› fix the', '  test']);
  expect(plain({ type: 'user', text: 'x\n'.repeat(100) })).toContain('  … 60 more lines');
});

test('a tool is one line, with a reason if it failed', () => {
  expect(plain(tool({ output: 'contents' }))).toEqual(['  ✓ Read a.ts']);
  expect(plain(tool({ status: 'error', output: 'No such file.' }))).toEqual([
    '  ✗ Read a.ts',
    '    No such file.',
  ]);
  expect(plain(tool({ status: 'denied', title: 'a'.repeat(50) }), 22)).toEqual(['  ⊘ Read aaa… · denied']);
});

test('a command shows its last lines', () => {
  const rows = plain(tool({ name: 'bash', title: 'make', output: '1\n2\n3\n4\n5\n10%\r100%\n' }));
  expect(rows).toEqual(['  ✓ Run make', '    … ctrl+s for more', '    3', '    4', '    5', '    100%']);
});

test.each([
  ['team_create', 'Start team'],
  ['load_skill', 'Load skill'],
  ['mcp__github__create_issue', 'github: create issue'],
])('%s is called %s', (name, label) => {
  expect(plain(tool({ name }))).toEqual([`  ✓ ${label} a.ts`]);
});

test('how a command ended is not said again under it', () => {
  const ended = (status, title, note) => plain(tool({ name: 'bash', status, title, output: `1\n[${note}]` }));
  expect(ended('interrupted', 'make', 'Interrupted by the user.')).toEqual(['  ■ Run make', '    1']);
  expect(ended('error', 'make · exit 2', 'exit 2')).toEqual(['  ✗ Run make · exit 2', '    1']);
});

test('an approval highlights the words that changed, across a wrap too', () => {
  const rows = verbatimDiff('@@ -1 +1,2 @@\n-let total = price + tax;\n+let sum = price + duty;\n+other', 20);
  const marked = rows
    .join('')
    .split('\x1b[7m')
    .slice(1)
    .map((part) => part.split('\x1b')[0]);
  expect(marked).toEqual(['total', 'tax', 'sum', 'duty']);
});

test('a diff is numbered, and a removed comment is not taken for a header', () => {
  const diff = '@@ -9,2 +9,2 @@\n keep\n--- old\n+new\n@@ -20 +20 @@\n-a\n+b\n';
  expect(renderDiff(diff, 40).map(stripVTControlCharacters)).toEqual([
    ' 9   keep',
    '10 - -- old',
    '10 + new',
    ' ⋮',
    '20 - a',
    '20 + b',
  ]);
});

test('the diff under an edit is bounded', () => {
  const rows = plain(tool({ diff: `@@ -0,0 +1,50 @@\n${'+x\n'.repeat(50)}` }));
  expect(rows.slice(-2)).toEqual(['    20 + x', '    … 30 more lines']);
});

test('a repeated or empty reply has no rows', () => {
  expect(plain({ type: 'assistant', text: 'again', repeat: true })).toEqual([]);
  expect(plain({ type: 'assistant', text: ' \n' })).toEqual([]);
});

const text = 'seen\x1b[2J\x07';
test.each([
  { type: 'user', text },
  { type: 'assistant', text },
  { type: 'notice', title: text },
  ...['info', 'warning', 'error'].map((level) => ({ type: 'info', level, text })),
  { type: 'info', format: 'diff', text },
  tool({ name: text, title: text, status: 'error', output: text }),
  tool({ name: 'bash', output: text }),
])('outside text cannot act on the terminal: %j', (item) => {
  const screen = renderItem(item, 40).join('');
  expect(screen).toContain('seen');
  expect(screen.replace(/\p{Cc}\[\d+m/gu, '')).not.toMatch(/\p{Cc}/u);
});

test('a long title is cut before its outcome', () => {
  const title = `${'npm test '.repeat(10)}· exit 1`;
  const [row] = renderItem({ type: 'tool', name: 'bash', title, status: 'error', output: '' }, 40);
  expect(row).toMatch(/npm test.*… · exit 1$/);
});
