import { expect, it } from 'vitest';
import { z } from 'zod';
import { defineTool, MAX_OUTPUT } from '../../src/tools/define-tool.ts';
import { fileFeature } from '../../src/tools/files/feature.ts';
import { searchFeature } from '../../src/tools/search/feature.ts';
import { shellFeature } from '../../src/tools/shell/feature.ts';
import { createHost } from '../support/host.ts';
import { toolsOf } from '../support/tools.ts';

const echo = defineTool({
  name: 'echo',
  description: 'Repeats.',
  schema: z.object({ text: z.string().min(1), times: z.int().min(1).default(1) }),
  effect: 'read',
  async run({ text, times }) {
    if (text === 'fail') throw new Error('It failed.');
    return { output: text.repeat(times), times };
  },
  title: ({ text }, result) => (result ? `${text} ×${result.times}` : text),
});
const { prepare, call } = toolsOf({ tools: () => [echo] }, '/');

it('names each wrong argument and shows the right call', () => {
  expect(() => prepare('echo', { times: 'two' })).toThrow(
    /text: is required\n- times: .*expected number.*\nCall it again as echo \{text, times\?\}/,
  );
});

it('takes null for an absent argument, and keeps extra fields out of the result', async () => {
  expect(await call('echo', { text: 'a', times: null })).toEqual({
    status: 'ok',
    title: 'a ×1',
    output: 'a',
  });
});

it('turns a failure into a result', async () => {
  expect(await call('echo', { text: 'fail' })).toEqual({
    status: 'error',
    title: 'fail',
    output: 'It failed.',
  });
});

it('keeps both ends of long output without splitting an emoji', async () => {
  const { output } = await call('echo', { text: `a${'😀'.repeat(MAX_OUTPUT)}z` });
  expect(output).toMatch(/^a😀.*\n\[… \d+ characters left out …\]\n.*😀z$/u);
  expect(output.isWellFormed()).toBe(true);
  expect(output.length).toBeLessThan(MAX_OUTPUT + 100);
});

it('makes titles one inert line', () => {
  expect(prepare('echo', { text: 'one\n\x1b[2Jtwo' }).title).toBe('one two');
});

it('describes arguments with nothing that a model does not need', () => {
  expect(echo.inputSchema).toEqual({
    type: 'object',
    properties: { text: { type: 'string' }, times: { type: 'integer', default: 1 } },
    required: ['text'],
  });
});

it('describes the six basic tools in about 650 tokens, at four characters each', () => {
  const features = [
    fileFeature(createHost(), '/', { context: async () => [], keys: () => [] }),
    searchFeature('/'),
    shellFeature(createHost(), {}),
  ];
  const offered = features
    .flatMap((feature) => feature.tools!())
    .map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
  expect(offered.map(({ name }) => name)).toEqual(['read', 'write', 'edit', 'glob', 'grep', 'bash']);
  expect(JSON.stringify(offered).length).toBeLessThan(2700);
});
