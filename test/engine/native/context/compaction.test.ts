import { expect, test } from 'vitest';
import { call, firstText, inTurn, lastText, occurrences } from '../../../support/script.ts';
import { usageLimit } from '../../../support/usage-limit.ts';
import { allText, filler, setUp, sizeOf } from './harness.ts';

const SMALL = 'context_window: 8192';
const never = () => new Promise<never>(() => {});

test('/compact replaces the conversation in requests, and keeps it in the store', async () => {
  const { session, steps, summarising, open } = await setUp();
  await session.turn('first words');
  await session.turn('latest request');
  session.slash('compact', 'the cart');
  await session.compacted();
  expect(allText(summarising()[0])).toMatch(/first words.*<focus>\nthe cart/s);
  expect(summarising()[0].tools).toEqual([]);
  await session.seen('status', ({ status }) => status.detail === 'compacting');
  session.slash('compact');
  await session.told('nothing new to compact');
  await session.close();

  const resumed = await open({ continue: true });
  await resumed.turn('next');
  expect(allText(steps()[2])).toMatch(/THE NOTES.*latest request.*next/s);
  expect(allText(steps()[2])).not.toContain('first words');
  expect(resumed.all('session')[0].items[0]).toMatchObject({ text: 'first words' });
});

const stump = { choices: [{ index: 0, delta: { content: '## Requests\nThe' }, finish_reason: 'length' }] };
const cutOff = { raw: (response) => response.end(`data: ${JSON.stringify(stump)}\n\ndata: [DONE]\n\n`) };

test('a summary that was cut off is asked for again, shorter, and may quote a call', async () => {
  const notes = '## Learned\n<tool_call>{"name": "read", "arguments": {}}</tool_call>';
  const replies = [cutOff, { text: notes }];
  const { session, summarising } = await setUp({ summarise: () => replies.shift() });
  await session.turn('one');
  session.slash('compact');
  expect((await session.compacted()).item.text).toContain(notes);
  expect(summarising().map((request) => /at most (\d+) words/.exec(allText(request))[1])).toEqual([
    '2000',
    '1000',
  ]);
});

test.each([
  ['an error', { status: 400, text: 'no' }],
  ['an empty summary', { text: ' ', reasoning: 'hm' }],
  ['a summary cut at the output limit', cutOff],
  ['a call', { text: 'Let me look.', calls: [{ name: 'read', args: { path: 'a' } }] }],
  ['a call as text', { text: 'Let me look.\n<tool_call>{"name": "read", "arguments": {}}</tool_call>' }],
  ['a call as JSON', { text: '```json\n{"name": "read", "arguments": {"path": "a"}}\n```' }],
  ['a call in the form of the transcript', { text: '<call tool="read">\n{"path": "a"}\n</call>' }],
])('%s leaves the conversation as it was', async (_, reply) => {
  const { session, steps } = await setUp({ summarise: () => reply });
  await session.turn('one');
  session.slash('compact');
  await session.told('Could not compact');
  await session.turn('two');
  expect(steps()[1].messages.map(({ text }) => text)).toEqual(['one', 'ok', 'two']);
});

test('an interrupt leaves the conversation as it was', async () => {
  const { session, steps, summarising } = await setUp({ summarise: never });
  await session.turn('one');
  session.slash('compact');
  await expect.poll(summarising).toHaveLength(1);
  session.send({ type: 'interrupt' });
  await session.told('Compaction was stopped');
  await session.turn('two');
  expect(steps()[1].messages.map(({ text }) => text)).toEqual(['one', 'ok', 'two']);
});

test.each(['asked for', 'automatic'])('a message sent during compaction (%s) arrives once', async (how) => {
  const summary = Promise.withResolvers();
  const { session, steps, summarising } = await setUp({
    config: SMALL,
    answer: inTurn({ text: filler(7000) }, 'done'),
    summarise: () => summary.promise,
  });
  await session.turn('one');
  if (how === 'automatic') session.say('two');
  else session.slash('compact');
  await expect.poll(summarising).toHaveLength(1);
  session.say('meanwhile');
  summary.resolve({ text: 'notes' });
  await session.runsEnded(2);
  expect(steps()).toHaveLength(2);
  expect(occurrences(allText(steps()[1]), 'meanwhile')).toBe(1);
});

test('a message sent during a retry wait arrives once', async () => {
  const busy = { status: 503, headers: { 'retry-after': '1' } };
  const { session, steps } = await setUp({ answer: inTurn(busy, 'first', 'second') });
  session.say('one');
  await session.seen('status', ({ status }) => status.detail?.includes('retry 1'));
  session.say('meanwhile');
  await session.runsEnded();
  expect(steps()[2].messages.map(({ text }) => text)).toEqual(['one', 'first', 'meanwhile']);
  expect(session.replies()).toEqual(['first', 'second']);
});

test('a long run in a small window keeps fitting, with its request and whole calls', async () => {
  let step = 0;
  const { session, steps, summarising } = await setUp({
    config: SMALL,
    answer: () =>
      ++step > 24 ? { text: 'done' } : call('write', { path: `f${step}`, content: filler(600) }),
  });
  await session.turn('write the files');
  expect(session.replies()).toEqual(['done']);
  expect(session.summaries().length).toBeGreaterThan(1);
  for (const request of [...steps(), ...summarising()]) expect(sizeOf(request)).toBeLessThan(8192);
  for (const request of steps().slice(1)) {
    expect(occurrences(firstText(request), 'write the files')).toBe(1);
    expect(lastText(request)).toMatch(/f\d+/);
    expect(allText(request)).not.toContain('has no result');
  }
});

test('a parked run compacts while it waits, and its work is restated', async () => {
  const { session } = await setUp({
    config: SMALL,
    answer: inTurn(call('bash', { command: 'sleep 60', background: true }), filler(7000)),
  });
  session.say('build');
  const { item } = await session.compacted();
  expect(item.text).toContain('job-1 (job, running): sleep 60');
  await expect.poll(() => session.status().state).toBe('parked');
  expect(session.all('run-end')).toEqual([]);
});

test.each([
  ['does not help', { text: 'notes' }],
  ['fails', { status: 400 }],
])('a compaction that %s is not tried at every step', async (_, reply) => {
  const { session, summarising } = await setUp({
    answer: () => ({ text: 'ok', inputTokens: 120_000 }),
    summarise: () => reply,
  });
  for (const text of ['a', 'b', 'c', 'd']) await session.turn(text);
  expect(session.replies()).toHaveLength(4);
  expect(summarising()).toHaveLength(1);
});

test('a short chat does not compact when the output limit equals the window', async () => {
  const { session, summarising } = await setUp({ config: 'context_window: 32768\nmax_output_tokens: 32768' });
  for (const text of ['a', 'b', 'c']) await session.turn(text);
  expect(session.all('usage').at(-1).usage.contextWindow).toBe(32_768);
  expect(summarising()).toEqual([]);
});

test.each([
  "This model's maximum context length is 8192 tokens. However, you requested 60000 tokens.",
  'prompt is too long: 60000 tokens > 8192 maximum',
  'the request exceeds the available context size, try increasing it',
  'Trying to keep the first 60000 tokens when context overflows. However, the model is loaded with context length of only 8192 tokens',
  'Your input exceeds the context window of this model.',
])('a huge history is summarised in parts that fit after: %s', async (text) => {
  let limit = Infinity;
  const read = [];
  const within = (reply) => (request) => (sizeOf(request) > limit ? { status: 400, text } : reply(request));
  const { session, steps } = await setUp({
    answer: within(() => ({ text: 'ok' })),
    summarise: within((request) => ({ text: `notes ${read.push(allText(request))}` })),
  });
  for (let part = 0; part < 20; part++) await session.turn(`part ${part}. ${filler(2000)}`);
  limit = 8192;
  await session.turn('go on');
  expect(session.all('run-end').at(-1).outcome).toBe('done');
  expect(lastText(steps().at(-1))).toBe('go on');
  expect(read[1]).toContain('<earlier-summary>\nnotes 1');
  const seen = read.join() + allText(steps().at(-1));
  for (let part = 0; part < 20; part++) expect(seen).toContain(`part ${part}.`);
});

test('a message too large for the window fails clearly, and does not block the next', async () => {
  const refusal = { status: 400, text: 'maximum context length is 8192 tokens' };
  const { session } = await setUp({
    answer: (request) => (sizeOf(request) > 8192 ? refusal : { text: 'ok' }),
  });
  await session.turn(filler(20_000));
  await session.turn('never mind');
  expect(session.all('run-end')).toMatchObject([
    { outcome: 'failed', error: expect.stringContaining('too long') },
    { outcome: 'done' },
  ]);
});

test('a usage limit met while compacting is reported as that', async () => {
  const { session } = await setUp({
    answer: inTurn(filler(9000), { status: 400, text: 'context_length_exceeded' }),
    summarise: (request) => usageLimit(request, Date.now() + 3_600_000),
  });
  await session.turn('one');
  session.say('two');
  const { question } = await session.seen('question');
  expect(JSON.stringify(question)).toContain('has reached its daily limit');
});

test('a server that refuses everything as too long is given up on', async () => {
  const refusal = () => ({ status: 400, text: 'context_length_exceeded' });
  const { session } = await setUp({ answer: inTurn(filler(9000), refusal), summarise: refusal });
  await session.turn('one');
  await session.turn('two');
  expect(session.all('run-end')[1].error).toMatch(/Could not compact.*too long/);
  expect(session.summaries()).toEqual([]);
});
