import { expect, test } from 'vitest';
import { BarePasteDetector } from '../../../src/tui/input/bare-paste.ts';
import { KeyDecoder } from '../../../src/tui/input/decoder.ts';
import { chordOf } from '../../../src/tui/input/keys.ts';

function keysOf(reads, gapMs) {
  const [decoder, detector] = [new KeyDecoder(), new BarePasteDetector()];
  const keys = reads.flatMap((read, at) => [
    ...(gapMs >= detector.waitMs ? detector.flush() : []),
    ...detector.push(decoder.push(read), at * gapMs),
  ]);
  return [...keys, ...detector.flush()].map((key) => key.text ?? `<${chordOf(key)}>`).join('');
}

test.each(['\r', '\n', '\r\n'])('lines that end in %j stay text, wherever the reads are split', (end) => {
  const text = 'why?\n!touch a\n\n\tb\tc\n';
  const sent = text.replaceAll('\n', end);
  for (let at = 0; at < sent.length; at++) expect(keysOf([sent.slice(0, at), sent.slice(at)], 2)).toBe(text);
  expect(keysOf([...sent], 1)).toBe(text);
  expect(keysOf(sent.split(/(?<=\n|\r(?!\n))/), 60)).toBe(text);
});

test('a pasted shell line waits for Enter, and so does text with a form feed', () => {
  expect(keysOf(['!touch a\r'], 0)).toBe('!touch a\n');
  expect(keysOf(['a\r!b\r\fc\r'], 0)).toBe('a\n!b\nc\n');
});

test('typing is left alone, and so is one line that a script sends with its Enter', () => {
  expect(keysOf([...'!ls\rb\t'], 30)).toBe('!ls<enter>b<tab>');
  expect(keysOf(['hello\r', 'again\r'], 500)).toBe('hello<enter>again<enter>');
});
