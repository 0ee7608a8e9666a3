import { Readable } from 'node:stream';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { LineSplitter, MAX_LINE_BYTES, splitLines } from '../../src/system/lines.ts';

const collect = (chunks) => Readable.from(splitLines(Readable.from(chunks))).toArray();

test('gives the same lines wherever the chunks are cut', async () => {
  const line = fc.string({ unit: fc.constantFrom('a', 'é', '🛒', '\u2028', '\r') });
  await fc.assert(
    fc.asyncProperty(fc.array(line), fc.integer({ min: 1, max: 9 }), async (lines, size) => {
      const bytes = Buffer.from(lines.map((each) => `${each}\n`).join(''));
      const chunks = [];
      for (let at = 0; at < bytes.length; at += size) chunks.push(bytes.subarray(at, at + size));
      expect(await collect(chunks)).toEqual(lines);
    }),
  );
});

test('gives a last line that has no line feed', async () => {
  expect(await collect([new TextEncoder().encode('a\nb')])).toEqual(['a', 'b']);
});

test('refuses a line over the limit', async () => {
  await expect(collect([Buffer.alloc(MAX_LINE_BYTES + 1)])).rejects.toThrow('limit of 64 MB');
});

test('the splitter steps over an overlong line and keeps counting bytes', () => {
  const splitter = new LineSplitter();
  const chunks = [Buffer.alloc(MAX_LINE_BYTES + 1), Buffer.from('\né')];
  expect([...chunks.flatMap((chunk) => [...splitter.push(chunk)]), ...splitter.finish()]).toEqual([
    { text: undefined, end: MAX_LINE_BYTES + 2, terminated: true },
    { text: 'é', end: MAX_LINE_BYTES + 4, terminated: false },
  ]);
});
