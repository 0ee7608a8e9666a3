import fc from 'fast-check';
import { expect, it } from 'vitest';
import { OutputBuffer } from '../../../src/system/process/output-buffer.ts';

it('keeps the start and the end, and counts what it drops', () => {
  const buffer = new OutputBuffer(3, 3);
  buffer.append('abcdefghijklmnopqrstuvwxyz');
  expect(buffer.read()).toBe('abc\n[… 20 characters left out …]\nxyz');
  expect(buffer.read(24)).toBe('yz');
  expect(buffer.tail(10)).toBe('xyz');
});

it('accounts for every character from any offset', () => {
  const chunks = fc.array(fc.stringMatching(/^[a-z]{0,9}$/));
  fc.assert(
    fc.property(chunks, fc.nat(60), fc.integer({ min: 1, max: 40 }), (parts, offset, limit) => {
      const buffer = new OutputBuffer(6, 8);
      for (const part of parts) buffer.append(part);
      const wanted = parts.join('').slice(offset);
      const [start, gap = '0', end = ''] = buffer.read(offset, limit).split(/\n\[… (\d+) .*\]\n/);
      expect(start + wanted.slice(start.length, start.length + Number(gap)) + end).toBe(wanted);
      expect(start.length + end.length).toBeLessThanOrEqual(limit);
    }),
    { seed: 1, numRuns: 1000 },
  );
});
