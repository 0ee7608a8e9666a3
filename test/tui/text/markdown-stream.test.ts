import fc from 'fast-check';
import { Lexer } from 'marked';
import { expect, test, vi } from 'vitest';
import { MarkdownStream } from '../../../src/tui/text/markdown-stream.ts';
import { renderMarkdown } from '../../../src/tui/text/markdown.ts';

const LINES = [
  '',
  '',
  '',
  '  ',
  'Plain words that go on for long enough to wrap at least once.',
  'Some **bold',
  'text** and `code` 天気',
  '# Title',
  '---',
  '===',
  '- item',
  '- [x] done',
  '* star',
  '  - nested',
  '  continued',
  '    indented',
  '\ttabbed',
  '1. one',
  '9. nine',
  '   inside',
  '> quote',
  '>',
  '> - quoted item',
  '```',
  '```ts',
  '````',
  '  ```',
  '~~~',
  '| a | b |',
  '|---|--:|',
  '[link][1]',
  '[1]: https://example.com',
  '<div>',
  'red \x1b[31mtext\r',
];
const documents = fc
  .array(fc.constantFrom(...LINES), { maxLength: 25, size: 'max' })
  .map((lines) => lines.join('\n'));

function streamed(text, sizes, width) {
  const stream = new MarkdownStream();
  const rows = [];
  for (let at = 0, turn = 0; at < text.length; turn += 1) {
    stream.push(text.slice(at, (at += sizes[turn % sizes.length])));
    rows.push(...stream.take(width));
  }
  return [...rows, ...stream.finish(width)];
}

test('any chunking gives the rows of the whole text', () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 40 }), { minLength: 1 });
  fc.assert(
    fc.property(documents, sizes, (text, chunks) => {
      expect(streamed(text, chunks, 40)).toEqual(renderMarkdown(text, 40));
    }),
    { numRuns: 1000 },
  );
}, 60_000);

test('a paragraph is finished by its blank line', () => {
  const stream = new MarkdownStream();
  stream.push('One.\n');
  expect(stream.take(40)).toEqual([]);
  stream.push('\nTw');
  expect(stream.take(40)).toEqual(['  One.']);
  expect(stream.tail(40)).toEqual(['', '  Tw']);
});

test('lines of code and items of a list are finished before their block is', () => {
  const stream = new MarkdownStream();
  stream.push('```js\na();\nb(');
  expect(stream.take(40)).toEqual(['    a();']);
  expect(stream.finish(40)).toEqual(['    b(']);
  stream.push('1. a\n1. b\n1. c');
  expect(stream.take(40)).toEqual(['  1. a']);
  expect(stream.tail(40)).toEqual(['  2. b', '  3. c']);
});

test.each([
  ['code', '```\n', 'call(argument);\n'],
  ['list', '', '- one more item\n'],
  ['table', '| a | b |\n|-|-|\n', '| first | second |\n'],
])(
  'a long %s is not lexed again for every line',
  (_, head, line) => {
    const lex = vi.spyOn(Lexer.prototype, 'lex');
    const text = head + line.repeat(5000);
    streamed(text, [line.length], 80);
    const lexed = lex.mock.calls.reduce((sum, [source]) => sum + source.length, 0);
    lex.mockRestore();
    expect(lexed).toBeGreaterThanOrEqual(text.length);
    expect(lexed).toBeLessThan(text.length * 15);
  },
  60_000,
);

const numbered = (count, part) => Array.from({ length: count }, (_, n) => part(n)).join('');

test.each([
  ['line', numbered(9000, (n) => `{"_id":${n}},`)],
  ['line of code', `\`\`\`\nfirst\n${numbered(9000, (n) => `${n},`)}\nlast\n\`\`\``],
  ['table', `| a | b |\n|-|-|\n${numbered(9000, (n) => `| ${n} | x |\n`)}`],
  ['quote', numbered(400, (n) => `${'> '.repeat(n)}line ${n}\n`)],
  ['list', numbered(400, (n) => `${'  '.repeat(n)}- item ${n}\n`)],
])(
  'a huge %s is never lexed whole, loses nothing, and is followed by Markdown again',
  (_, text) => {
    const lex = vi.spyOn(Lexer.prototype, 'lex');
    const rows = streamed(`${text}\n\n- after`, [1500], 80);
    const longest = Math.max(...lex.mock.calls.map(([source]) => source.length));
    lex.mockRestore();
    expect(longest).toBeLessThan(20_000);
    const digits = (shown) => shown.replace(/\D/g, '');
    // oxlint-disable-next-line no-control-regex
    expect(digits(rows.join('').replace(/\x1b\[\d+m/g, ''))).toBe(digits(text));
    expect(rows.slice(-2)).toEqual(['', '  • after']);
  },
  60_000,
);
