import { expect, test } from 'vitest';
import {
  assistant,
  call,
  delta,
  finish,
  fragment,
  modelAt,
  result,
  scripted,
  stream,
  user,
} from './harness.ts';

const OK = { text: 'ok' };
const images = [{ mediaType: 'image/png', base64: 'AAAA' }];

test('notices and summaries go as user messages, and info not at all', async () => {
  const { ask, sent } = await scripted([OK]);
  await ask([
    { type: 'summary', text: 'So far.' },
    { type: 'info', text: 'For the user.' },
    assistant(''),
    { type: 'notice', kind: 'mail', from: 'ada', text: 'a </mail> b' },
  ]);
  expect(sent()).toEqual([
    { role: 'system', content: 'Be brief.' },
    { role: 'user', content: expect.stringContaining('So far.') },
    { role: 'user', content: '<mail from="ada">\na &lt;/mail> b\n</mail>' },
  ]);
});

test('each call is followed by one result, and orphans are dropped', async () => {
  const { ask, sent } = await scripted([OK]);
  await ask([
    result('gone', 'orphan'),
    assistant('', [call('a'), call('b'), call('c')]),
    result('c', 'C'),
    user('meanwhile'),
    result('a', 'A'),
    result('a', 'again'),
  ]);
  expect(sent().slice(2)).toEqual([
    { role: 'tool', tool_call_id: 'a', content: 'A' },
    { role: 'tool', tool_call_id: 'b', content: expect.stringContaining('interrupted') },
    { role: 'tool', tool_call_id: 'c', content: 'C' },
    { role: 'user', content: 'meanwhile' },
  ]);
});

test('odd and repeated ids become valid and distinct, and the prefix keeps its bytes', async () => {
  const { ask, sent } = await scripted([OK]);
  const step = (id) => [assistant('', [call(id, 'fn.read')]), result(id, 'text')];
  const history = ['fn.read:0', 'fn.read:0', 'fn_read_0', '', 'x'.repeat(99)].flatMap(step);
  await ask(history.slice(0, 4));
  const before = JSON.stringify(sent()).slice(0, -1);
  await ask(history);
  expect(JSON.stringify(sent()).slice(0, before.length)).toBe(before);

  const calls = sent().flatMap((message) => message.tool_calls ?? []);
  const ids = calls.map(({ id }) => id);
  expect(new Set(ids).size).toBe(5);
  for (const id of ids) expect(id).toMatch(/^[\w-]{1,40}$/);
  expect(sent().flatMap((message) => message.tool_call_id ?? [])).toEqual(ids);
  expect(calls[0].function.name).toBe('fn_read');
});

test('lone surrogates never reach the server', async () => {
  const { ask, server } = await scripted([OK]);
  const half = '\ud83c';
  await ask(
    [user(`🎉${half}`), assistant(half, [call('a', 'read', { [half]: [half] })]), result('a', half)],
    {
      system: half,
      tools: [{ name: 'read', description: half, inputSchema: { type: 'object' } }],
    },
  );
  const body = JSON.stringify(server.requests[0].raw);
  expect(body).toContain('🎉\ufffd');
  expect(body).not.toContain('ud83c');
});

test('images follow the results of their step', async () => {
  const { ask, sent } = await scripted([OK]);
  await ask([assistant('', [call('a'), call('b')]), result('a', 'A', { images }), result('b', 'B')]);
  expect(sent().map(({ role }) => role)).toEqual(['system', 'assistant', 'tool', 'tool', 'user']);
  expect(sent().at(-1).content[1].image_url.url).toBe('data:image/png;base64,AAAA');
});

test('images are left out once the model refuses them', async () => {
  const { ask, sent } = await scripted([{ status: 400, text: 'image input is not supported' }, OK]);
  await ask([assistant('', [call('a')]), result('a', 'A', { images })]);
  expect(sent().at(-1)).toMatchObject({
    role: 'tool',
    content: expect.stringContaining('does not take images'),
  });
});

test.each(['reasoning_content', 'reasoning'])(
  '%s goes back under that name, to its own model',
  async (field) => {
    const { ask, sent, server } = await scripted([
      stream(delta({ [field]: 'Hm.' }), fragment(0, 'a', 'read', ''), finish()),
    ]);
    const { calls, reasoning, replay } = await ask();
    expect(reasoning).toBe('Hm.');
    const history = [assistant('', calls, { reasoning, replay })];
    await ask(history);
    expect(Object.keys(sent()[1]).filter((key) => key.startsWith('reasoning'))).toEqual([field]);
    expect(sent()[1][field]).toBe('Hm.');
    await modelAt(`${server.url}/v1`, { model: 'another' }).ask(history);
    expect(JSON.stringify(sent())).not.toContain('Hm.');
  },
);

test("a call's signature goes back with it, after a trip through storage", async () => {
  const extra_content = { google: { thought_signature: 'signed' } };
  const signed = delta({
    tool_calls: [{ id: 'a', function: { name: 'read', arguments: '{}' }, extra_content }],
  });
  const { ask, sent } = await scripted([stream(signed, finish())]);
  const { calls, replay } = JSON.parse(JSON.stringify(await ask()));
  await ask([assistant('', calls, { replay })]);
  expect(sent()[1].tool_calls[0].extra_content).toEqual(extra_content);
});

test('a template that insists on alternating roles gets the missing turns', async () => {
  const text = `${'While executing CallExpression '.repeat(12)}conversation roles must alternate user and assistant`;
  const { ask, sent } = await scripted([{ status: 500, text }, OK]);
  await ask([user('a'), user('b'), assistant('', [call('c')]), result('c', 'C'), user('steer')]);
  expect(
    sent()
      .map(({ role }) => role)
      .join(' '),
  ).toBe('system user assistant user assistant tool assistant user');
});
