import { describe, expect, test } from 'vitest';
import { LoopGuard } from '../../src/model/loop-guard.ts';
import { ContextOverflowError } from '../../src/system/errors.ts';
import { assistant, delta, finish, fragment, result, scripted, stream, user } from './harness.ts';

const OK = { text: 'ok' };
const CLAUDE = { provider: 'anthropic', model: 'claude-sonnet-4-6' };
const OPENAI = { provider: 'openai', model: 'gpt-5' };
const SENTENCE = 'All finished now, so I shall wrap up here. ';

const thinking = (words) => [
  { type: 'thinking', thinking: '' },
  { type: 'thinking_delta', thinking: words },
  { type: 'signature_delta', signature: `sig ${words}` },
];
const text = (words) => [
  { type: 'text', text: '' },
  { type: 'text_delta', text: words },
];
const use = (id) => [
  { type: 'tool_use', id, name: 'read', input: {} },
  { type: 'input_json_delta', partial_json: '{}' },
];
const claudeReply = (blocks, ending) =>
  stream(
    { type: 'message_start', message: { id: 'm', usage: { input_tokens: 1 } } },
    ...blocks.flatMap(([content_block, ...deltas], index) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((each) => ({ type: 'content_block_delta', index, delta: each })),
      { type: 'content_block_stop', index },
    ]),
    { type: 'message_delta', delta: ending, usage: { output_tokens: 1 } },
    { type: 'message_stop' },
  );

describe('a refused reply fails at once, whatever came of it', () => {
  const stop_details = { type: 'refusal', category: 'cyber', explanation: 'Not that.' };
  const call = {
    type: 'function_call',
    id: 'f',
    call_id: 'c',
    name: 'read',
    arguments: '{}',
    status: 'completed',
  };
  test.each([
    [{}, stream(delta({ content: 'I will' }), finish('content_filter')), /content filter/],
    [{}, stream(fragment(0, 'a', 'bash', '{}'), finish('SAFETY')), /content filter/],
    [{}, stream(delta({ refusal: 'I cannot help.' }), finish()), /refused.*I cannot help/],
    [CLAUDE, claudeReply([text('I will look at the')], { stop_reason: 'refusal' }), /refused/],
    [CLAUDE, claudeReply([use('a')], { stop_reason: 'refusal', stop_details }), /refused.*Not that/],
    [
      OPENAI,
      stream(
        { type: 'response.output_item.added', output_index: 0, item: call },
        { type: 'response.output_item.done', output_index: 0, item: call },
        { type: 'response.refusal.delta', item_id: 'm', output_index: 1, content_index: 0, delta: 'No.' },
        { type: 'response.completed', response: { usage: { input_tokens: 1, output_tokens: 1 } } },
      ),
      /refused/,
    ],
  ])('%#', async (endpoint, reply, message) => {
    const { ask, retries } = await scripted([reply, OK], endpoint);
    await expect(ask()).rejects.toThrow(message);
    expect(retries).toEqual([]);
  });
});

describe.each([
  ['was empty', stream(delta({ content: ' \n' }), finish())],
  ['was empty', stream(delta({ reasoning_content: 'Hm.' }), finish())],
  [
    'ended with "insufficient_system_resource"',
    stream(delta({ content: 'So' }), finish('insufficient_system_resource')),
  ],
  [
    'MALFORMED_FUNCTION_CALL',
    stream(fragment(0, 'a', 'read', '{}'), finish('function_call_filter: MALFORMED_FUNCTION_CALL')),
  ],
  ['repeated itself', stream(delta({ content: SENTENCE.repeat(400) }), finish())],
  ['repeated itself', stream(delta({ reasoning: SENTENCE.repeat(400) }), delta({ content: 'a' }), finish())],
  ['repeated itself', stream(fragment(0, 'a', 'write', `{"content":"${SENTENCE.repeat(3000)}`), finish())],
])('a reply that %s (%#)', (fault, reply) => {
  test('is asked for again, with the reason', async () => {
    const { ask, sent } = await scripted([reply, OK]);
    expect(await ask()).toMatchObject({ text: 'ok', calls: [] });
    expect(sent().at(-1).content).toContain(fault);
  });

  test('fails the third time', async () => {
    const { ask, server } = await scripted([reply]);
    await expect(ask()).rejects.toThrow(fault);
    expect(server.requests).toHaveLength(3);
  });
});

test('silence is an answer where the caller says so', async () => {
  const { ask } = await scripted([stream(finish())]);
  expect(await ask(undefined, { mayBeSilent: true })).toMatchObject({ text: '', truncated: false });
});

test('a full window is an overflow, or cuts the reply short', async () => {
  const full = finish('model_context_window_exceeded');
  const { ask } = await scripted([stream(full), stream(delta({ content: 'So' }), full)]);
  await expect(ask()).rejects.toThrow(ContextOverflowError);
  expect(await ask()).toMatchObject({ text: 'So', truncated: true });
});

test.each([
  ['one sentence', SENTENCE.repeat(400), true],
  [
    'a long paragraph',
    Array.from({ length: 60 }, (_, n) => `Step ${n}. ${SENTENCE}`)
      .join('')
      .slice(0, 2500)
      .repeat(7),
    true,
  ],
  ['prose after a block of code', `\`\`\`\na\n\`\`\`\n${SENTENCE.repeat(400)}`, true],
  ['numbered rows', Array.from({ length: 5000 }, (_, n) => `| ${n} | same |\n`).join(''), false],
  ['data in a block of code', `\`\`\`json\n${'0, '.repeat(20_000)}`, false],
])('%s counts as a loop: %#', (_, reply, loops) => {
  const guard = new LoopGuard('prose');
  expect(reply.match(/.{1,7}/gs).some((piece) => guard.loops(piece))).toBe(loops);
});

test('reasoning, text and calls go back in the order that they came', async () => {
  const blocks = [thinking('A'), text('First.'), use('a'), thinking('B'), text('Second.'), use('b')];
  const { ask, sent } = await scripted([claudeReply(blocks, { stop_reason: 'tool_use' }), OK], CLAUDE);
  const { text: said, calls, replay } = JSON.parse(JSON.stringify(await ask()));
  expect(said).toBe('First.\n\nSecond.');
  await ask([user('hi'), assistant(said, calls, { replay }), result('a', 'A'), result('b', 'B')]);
  expect(sent()[1].content.map((block) => block.signature ?? block.text ?? block.id)).toEqual([
    'sig A',
    'First.',
    'a',
    'sig B',
    'Second.',
    'b',
  ]);
});

test('a server that only resembles the Responses API is named as such, at once', async () => {
  const { ask, retries } = await scripted([stream({ type: 'response.output_text.delta', delta: 7 })], OPENAI);
  await expect(ask()).rejects.toThrow('Set provider to openai-compatible');
  expect(retries).toEqual([]);
});
