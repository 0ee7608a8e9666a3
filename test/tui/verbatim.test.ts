import { stripVTControlCharacters } from 'node:util';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { titled } from '../../src/tools/title.ts';
import { widthOf } from '../../src/tui/text/layout.ts';
import { questionRows } from '../../src/tui/panels/dialog/question.ts';

const SEEN = [
  'rm',
  '-rf',
  '/',
  ' ',
  '  ',
  '\\',
  ';',
  '天気',
  'é',
  'x'.repeat(130),
  '[31m',
  ']0;',
  '\n',
  '\t',
];
const UNSEEN = [
  ...'\0\x07\b\r\x1b\x7f\x85\x9b\xa0\xad\u061c\u200b\u200d\u2028\u202e\u2066\u2800\u3164\ufeff\u{e0041}',
];
const texts = fc
  .array(fc.constantFrom(...SEEN, ...UNSEEN), { maxLength: 40, size: 'max' })
  .map((parts) => `a${parts.join('')}`);
const NAMES = { BEL: '\x07', BS: '\b', CR: '\r', ESC: '\x1b' };

/** What someone who knows the marks reads from the rows. */
function readBack(rows, tab = '⇥   ') {
  return rows
    .map(
      (row, at) =>
        ({ '↳ ': ' ', ' ↳': '' })[row.slice(0, 2)]?.concat(row.slice(2)) ??
        (at > 0 ? '\n' : '') + row.slice(2),
    )
    .join('')
    .replaceAll('␣', ' ')
    .replaceAll(tab, '\t')
    .replaceAll('↵', '\n')
    .replace(
      /⟨(.+?)⟩/g,
      (_, name) => NAMES[name] ?? String.fromCodePoint(Number.parseInt(name.slice(2), 16)),
    );
}

function shown(fields, width) {
  const question = { kind: 'approval', title: 'Allow?', choices: [{ id: 'once', label: 'Yes' }], ...fields };
  const rows = questionRows(question, width).map(stripVTControlCharacters);
  for (const row of rows) {
    expect(widthOf(row)).toBeLessThanOrEqual(width);
    expect(UNSEEN.filter((each) => row.includes(each))).toEqual([]);
  }
  return rows;
}

const diffOf = (text) => `@@ -0,0 +1,1 @@\n+${text}`;

test.each([
  ['command', (text, width) => readBack(shown({ body: text }, width).slice(1))],
  ['path', (text, width) => readBack(shown({ title: titled(text) }, width), '⇥')],
  [
    'diff',
    (text, width) =>
      text
        .split('\n')
        .map((line) =>
          readBack(
            shown({ diff: diffOf(line) }, width)
              .slice(1)
              .map((row) => row.slice(4)),
          ),
        )
        .join('\n'),
  ],
])(
  'every character of a %s can be read from its approval',
  (_, read) => {
    const property = fc.property(
      texts,
      fc.integer({ min: 20, max: 120 }),
      (text, width) => read(text, width) === text,
    );
    fc.assert(property, { seed: 13, numRuns: 200 });
  },
  60_000,
);

test('a rule that its row cuts short is given in full', () => {
  const choices = [{ id: 'session', label: 'Yes, for this session', detail: 'bash(make deploy\u200b:*)' }];
  expect(readBack(shown({ choices }, 40))).toContain('bash(make deploy\u200b:*)');
});

test('a plan is drawn as Markdown with nothing hidden, and an approval never is', () => {
  const fields = { body: '## Steps\n- edit `a.ts`\u202e <!-- b -->', format: 'markdown' };
  const [, heading, , step] = shown({ ...fields, kind: 'choice' }, 80);
  expect([heading, step]).toEqual(['  Steps', expect.stringMatching(/^  • edit a\.ts⟨.+⟩ <!-- b -->$/)]);
  expect(shown(fields, 80)[1]).toContain('## Steps');
});
