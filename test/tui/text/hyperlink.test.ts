import { expect, test } from 'vitest';
import { detectLinks, LINK_END, LINK_START } from '../../../src/tui/text/hyperlink.ts';
import { widthOf } from '../../../src/tui/text/layout.ts';
import { renderMarkdown } from '../../../src/tui/text/markdown.ts';

test('each row of a wrapped address links to the whole of it', () => {
  detectLinks({ TERM: 'xterm-kitty' });
  const address = `https://example.com/${'m'.repeat(70)}`;
  const rows = renderMarkdown(address, 40);
  expect(rows.map(widthOf)).toEqual([40, 40, 16]);
  for (const row of rows) expect(row).toMatch(new RegExp(`;;${address}.*\\]8;;\\x07`));
  expect(rows.join('').split(LINK_END)).toHaveLength(4);
});

test.each([
  ['xterm-kitty', 'file:///etc/passwd'],
  ['xterm-kitty', 'https://bank.example@evil.example/'],
  ['linux', 'https://example.com/'],
])('on %s, %s is shown but not linked', (TERM, address) => {
  detectLinks({ TERM });
  const [row] = renderMarkdown(`[docs](${address})`, 80);
  expect(row).toContain(address);
  expect(row).not.toContain(LINK_START);
});
