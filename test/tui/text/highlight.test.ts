import { expect, test, vi } from 'vitest';
import { TranscriptWriter } from '../../../src/tui/panels/transcript/writer.ts';
import { grammarOf, loadGrammars } from '../../../src/tui/text/grammars.ts';
import { LineHighlighter } from '../../../src/tui/text/highlight.ts';
import { MarkdownStream } from '../../../src/tui/text/markdown-stream.ts';
import { renderMarkdown } from '../../../src/tui/text/markdown.ts';
import { syntax } from '../../../src/tui/theme.ts';

vi.hoisted(() => Object.assign(process.stdout, { isTTY: true, hasColors: () => true }));

test('the first block waits for its grammar, even with its label split', async () => {
  const late = Promise.withResolvers();
  const writer = new TranscriptWriter(() => 80, late.resolve);
  for (const text of ['``', '`ru', 'st\nfn a() {}\n']) writer.write({ type: 'delta', channel: 'text', text });
  expect(writer.take().rows).toEqual([]);
  await late.promise;
  expect(writer.take().rows.join('')).toContain('\x1b[35mfn');
});

test('strings and comments keep their colour over lines, however the reply is cut', async () => {
  const text = "```ts\n/* a\n\nif b\n*/ const s = `x\nfor <&'\n`;\nreturn 1;\n```\n\n```ts\nlet z;\n```\n";
  await loadGrammars(text);
  const whole = renderMarkdown(text, 80);
  for (const part of [syntax.comment('if b'), syntax.string("for <&'"), syntax.keyword('return')])
    expect(whole.join('\n')).toContain(part);
  for (const size of [1, 3, 17]) {
    const stream = new MarkdownStream();
    const rows = text.match(new RegExp(`[^]{1,${size}}`, 'g')).flatMap((piece) => {
      stream.push(piece);
      stream.tail(80);
      return stream.take(80);
    });
    expect([...rows, ...stream.finish(80)]).toEqual(whole);
  }
});

test('a long string is not read again for each of its lines', async () => {
  await loadGrammars('```py\n');
  let read = 0;
  const highlighter = new LineHighlighter((code) => {
    read += code.length;
    return grammarOf('py')(code);
  });
  highlighter.next('s = """');
  for (let n = 0; n < 1000; n++) expect(highlighter.next('if x')).toBe(syntax.string('if x'));
  expect(read).toBeLessThan(20_000);
});
