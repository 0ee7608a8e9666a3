import { expect, test } from 'vitest';
import { readComplaint } from '../../src/model/complaint.ts';
import { LoopGuard } from '../../src/model/loop-guard.ts';
import { readOverflow } from '../../src/model/overflow.ts';

test.each([
  ['prompt token count of 130000 exceeds the limit of 128000', 128_000],
  ['Your request exceeded model token limit: 262144 (requested: 270000)', 262_144],
  ['Input tokens exceed the configured limit of 272000 tokens', 272_000],
  ['Range of input length should be [1, 30720]', 30_720],
  ['Input prompt (2716 tokens) is too long and exceeds limit of 2048', 2048],
  ['`inputs` tokens + `max_new_tokens` must be <= 8192. Given: 9000 `inputs` tokens', 8192],
  ['Prompt exceeds max length', undefined],
])('"%s" is an overflow, and no limit on output', (words, window) => {
  expect([readOverflow(words), readComplaint(words)]).toEqual([{ window }, undefined]);
});

test.each([
  ['No provisioned capacity is left', undefined],
  ['llama-3.2-11b-vision is busy', undefined],
  ['tools.20.cache_control: Extra inputs are not permitted', { about: 'extra', extra: 'cache_control' }],
])('"%s" asks for %j', (words, complaint) => {
  expect(readComplaint(words)).toEqual(complaint);
});

test('prose that goes round a long passage is a loop', () => {
  const passage = Array.from({ length: 500 }, (_, step) => `Then step ${step}. `).join('');
  const guard = new LoopGuard('prose');
  const verdicts = Array.from({ length: 20 }, () => guard.loops(passage));
  expect([verdicts[2], verdicts.at(-1)]).toEqual([false, true]);
});
