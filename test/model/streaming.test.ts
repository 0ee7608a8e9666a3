import { setImmediate as nextTurn } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { ThinkTagSplitter } from '../../src/model/think-tags.ts';
import { assistant, delta, finish, fragment, scripted, sse, stream, user } from './harness.ts';

describe('text', () => {
  test('streams apart from reasoning, with usage', async () => {
    const { ask, deltas, server } = await scripted([{ reasoning: 'Hm.', text: 'Hello.', inputTokens: 9 }], {
      apiKey: 'k',
    });
    expect(await ask()).toMatchObject({
      text: 'Hello.',
      reasoning: 'Hm.',
      truncated: false,
      usage: { inputTokens: 9 },
    });
    expect(deltas).toEqual([
      ['reasoning', 'Hm.'],
      ['text', 'Hello.'],
    ]);
    expect(server.requests[0].headers.authorization).toBe('Bearer k');
  });

  test('is shown before the reply ends', async () => {
    let open;
    const { ask } = await scripted([
      { raw: (response) => (open = response).write(sse(delta({ content: 'Hi' }))) },
    ]);
    expect((await ask(undefined, { onDelta: () => open.end(sse(finish())) })).text).toBe('Hi');
  });

  test('stays exact across split characters, comments and empty choices', async () => {
    const body = `: ping\r\n\r\n${sse({ choices: [] }, delta({ content: 'né 🎉\u2028' }), {}, delta({ content: '好' }), finish())}`;
    async function raw(response) {
      for (const byte of Buffer.from(body)) {
        response.write(Buffer.of(byte));
        await nextTurn();
      }
      response.end();
    }
    const { ask } = await scripted([{ raw }]);
    expect(await ask()).toMatchObject({ text: 'né 🎉\u2028好', usage: undefined });
  });

  test('may end with [DONE] alone, or at the output limit', async () => {
    const { ask } = await scripted([
      stream(delta({ content: 'a' }), '[DONE]'),
      stream(finish('length'), '[DONE]'),
    ]);
    expect(await ask()).toMatchObject({ text: 'a', truncated: false });
    expect(await ask()).toMatchObject({ truncated: true });
  });

  test('loses a leading think block to reasoning, and keeps a later one', async () => {
    const { ask } = await scripted([{ text: '<think>Hm.</think>\n\nUse <think> tags.' }]);
    expect(await ask()).toMatchObject({ reasoning: 'Hm.', text: 'Use <think> tags.' });
  });

  test('is split at think tags the same way wherever the stream breaks', () => {
    function split(pieces) {
      const said = { text: '', reasoning: '' };
      const splitter = new ThinkTagSplitter((channel, text) => (said[channel] += text));
      for (const piece of pieces) splitter.push(piece);
      splitter.end();
      return said;
    }
    const words = fc.array(fc.constantFrom('<think>', '</think>', '<', '</', '<th', ' ', 'a'));
    fc.assert(
      fc.property(words, (each) => void expect(split([...each.join('')])).toEqual(split([each.join('')]))),
    );
  });
});

describe('calls', () => {
  const oneThenAnother = (index, [first, second]) => [
    fragment(index, first, 'read', ''),
    fragment(index, undefined, undefined, '{"n":1}'),
    fragment(index, second, 'read', ''),
    fragment(index, undefined, undefined, '{"n":2}'),
  ];
  const interleaved = (first, second) => [
    fragment(0, first, 'read', '{"n"'),
    fragment(1, second, 'read', '{"n"'),
    fragment(0, undefined, undefined, ':1}'),
    fragment(1, undefined, undefined, ':2}'),
  ];

  test.each([
    ['the same index', oneThenAnother(0, ['a', 'b'])],
    ['no index', oneThenAnother(undefined, ['a', 'b'])],
    ['no index and no id', oneThenAnother(undefined, [])],
    ['interleaved fragments', interleaved('a', 'b')],
    ['the same id', interleaved('a', 'a')],
    ['no id', interleaved()],
  ])('with %s are told apart', async (_, fragments) => {
    const { ask } = await scripted([stream(...fragments, finish('stop'))]);
    const { calls } = await ask();
    expect(calls.map(({ name, args }) => [name, args])).toEqual([
      ['read', { n: 1 }],
      ['read', { n: 2 }],
    ]);
    expect(calls[0].id).not.toBe(calls[1].id);
  });

  test('get ids that the conversation has not used', async () => {
    const { ask } = await scripted([
      stream(fragment(0, 'old', 'read', '{}'), fragment(1, 'new', 'read', '{}'), finish()),
    ]);
    const first = await ask([user('hi'), assistant('', [{ id: 'old', name: 'read', args: {} }])]);
    const ids = [...first.calls, ...(await ask()).calls].map(({ id }) => id);
    expect(ids[1]).toBe('new');
    expect(new Set(['old', ...ids]).size).toBe(5);
  });

  test.each([
    ['', {}, undefined],
    ['"{\\"n\\":1}"', { n: 1 }, undefined],
    ['{"path":', {}, expect.stringContaining('not valid JSON')],
    ['[1]', {}, expect.stringContaining('not a JSON object')],
    [`{"a":${'['.repeat(70)}${']'.repeat(70)}}`, {}, expect.stringContaining('levels deep')],
  ])('read the arguments %j', async (input, args, malformed) => {
    const { ask } = await scripted([stream(fragment(0, 'a', 'read', input), finish('tool_calls'))]);
    expect((await ask()).calls).toEqual([{ id: 'a', name: 'read', args, malformed }]);
  });

  test('are absent when only the finish reason promises them', async () => {
    const { ask } = await scripted([
      stream(delta({ content: 'Done.', tool_calls: [] }), finish('tool_calls')),
    ]);
    expect(await ask()).toMatchObject({ text: 'Done.', calls: [] });
  });
});
