import { describe, expect, test } from 'vitest';
import { listModels } from '../../src/model/list-models.ts';
import { ContextOverflowError } from '../../src/system/errors.ts';
import {
  assistant,
  call,
  delta,
  finish,
  fragment,
  modelAt,
  respond,
  result,
  scripted,
  serve,
  stream,
  user,
} from './harness.ts';

const KEY = 'sk-secret-0123456789';
const OPENAI = { provider: 'openai', model: 'gpt-5', apiKey: KEY };
const CLAUDE = { provider: 'anthropic', model: 'claude-sonnet-4-6', apiKey: KEY };
const LOCAL = { provider: 'openai-compatible', apiKey: KEY };
const OK = { text: 'ok' };
const STEP = {
  reasoning: 'Hm.',
  text: 'Looking 🎉',
  calls: [
    { name: 'read', args: { path: 'a' } },
    { name: 'list', args: '' },
  ],
};
const tools = [{ name: 'read', description: 'Reads.', inputSchema: { type: 'object' } }];
const images = [{ mediaType: 'image/png', base64: 'AAAA' }];

/** The history after a reply, as it comes back from storage. */
function after(reply) {
  const { text, calls, reasoning, replay } = JSON.parse(JSON.stringify(reply));
  return [
    user('hi'),
    assistant(text, calls, { reasoning, replay }),
    ...calls.map(({ id }) => result(id, 'A')),
  ];
}
const body = (server) => server.requests.at(-1).raw;

describe.each([LOCAL, OPENAI, CLAUDE])('$provider', (endpoint) => {
  test('reasoning, text, calls and usage come apart', async () => {
    const { ask, server } = await scripted([{ ...STEP, inputTokens: 70 }], endpoint);
    expect(await ask()).toMatchObject({
      reasoning: 'Hm.',
      text: 'Looking 🎉',
      calls: [
        { name: 'read', args: { path: 'a' } },
        { name: 'list', args: {} },
      ],
      usage: { inputTokens: 70, outputTokens: 20 },
    });
    const { headers } = server.requests[0];
    expect(headers[endpoint === CLAUDE ? 'x-api-key' : 'authorization']).toContain(KEY);
  });

  test('broken arguments are reported', async () => {
    const { ask } = await scripted([{ calls: [{ name: 'read', args: '{"path":' }] }], endpoint);
    expect((await ask()).calls).toMatchObject([{ args: {}, malformed: expect.stringContaining('JSON') }]);
  });

  test('the prefix keeps its bytes, but for cache marks', async () => {
    const { ask, server } = await scripted([STEP], endpoint);
    const history = after(await ask(undefined, { tools }));
    history.push(...after(await ask(history, { tools })).slice(1), user('and?'));
    await ask(history, { tools });
    const [first, second, third] = server.requests.map(({ raw: { input, messages, ...rest } }) =>
      JSON.stringify([rest, input ?? messages], (key, value) =>
        key === 'cache_control' ? undefined : value,
      ).slice(0, -2),
    );
    expect(second.slice(0, first.length)).toBe(first);
    expect(third.slice(0, second.length)).toBe(second);
  });

  test.each([OPENAI, CLAUDE])(
    'history from another $provider model is paired, without its reasoning',
    async (from) => {
      const { ask, server } = await scripted([STEP], { ...from, model: `${from.model}-other` });
      const history = [...after(await ask()), assistant('', [call('fn.read:0')])];
      await modelAt(`${server.url}/v1`, endpoint).ask(history);
      const { messages, raw } = server.requests[1];
      expect(JSON.stringify(raw)).not.toMatch(/Hm\.|sig_|enc_|fn\.read/);
      expect(messages.flatMap(({ calls }) => calls)).toHaveLength(3);
      expect(messages.filter(({ role }) => role === 'tool')).toHaveLength(3);
    },
  );

  test.each([
    ['no end', stream()],
    ['an error', stream({ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } })],
    ['a rate limit', { status: 429, headers: { 'retry-after-ms': '1' } }],
  ])('a reply with %s is retried', async (_, broken) => {
    const { ask, retries } = await scripted([broken, OK], endpoint);
    expect(await ask()).toMatchObject(OK);
    expect(retries).toHaveLength(1);
  });

  test('cancelling mid-reply rejects with the reason', async () => {
    const { ask } = await scripted([{ text: 'word '.repeat(500), chunkMs: 5 }], endpoint);
    const stop = new AbortController();
    await expect(ask(undefined, { signal: stop.signal, onDelta: () => stop.abort('enough') })).rejects.toBe(
      'enough',
    );
  });

  test.each([
    [401, `Incorrect API key provided: ${KEY}, sk-sec****6789`, /refused the API key.*\[key\], \[key\]/],
    [403, 'Not in your region', /denied access/],
    [404, 'model: claude-nope', /has no model named/],
    [404, 'Not found', /--base-url/],
  ])('HTTP %i "%s" names what to fix', async (status, text, message) => {
    await expect((await scripted([{ status, text }], endpoint)).ask()).rejects.toThrow(message);
  });

  test('a key that cannot be sent is named as the fault', async () => {
    const { ask } = await scripted([OK], { ...endpoint, apiKey: 'sk-one\ntwo' });
    await expect(ask()).rejects.toThrow(/^The API key holds a line break/);
  });
});

describe.each([
  [OPENAI, /"encrypted_content":"enc_/],
  [CLAUDE, /"signature":"sig_/],
])('signed reasoning %#', (endpoint, signed) => {
  test('is replayed, and dropped if it is refused', async () => {
    const { ask, server } = await scripted(
      [STEP, { status: 400, text: 'Invalid `signature`' }, OK],
      endpoint,
    );
    await ask(after(await ask()));
    expect(JSON.stringify(server.requests[1].raw)).toMatch(signed);
    expect(JSON.stringify(server.requests[2].raw)).not.toMatch(signed);
  });
});

describe('OpenAI', () => {
  test('stores nothing, and refers to nothing stored', async () => {
    const { ask, server } = await scripted([STEP], { ...OPENAI, reasoningEffort: 'high' });
    await ask([...after(await ask()), assistant('', [call('a')]), result('a', 'A', { images })], { tools });
    expect(body(server)).toMatchObject({
      store: false,
      include: ['reasoning.encrypted_content'],
      reasoning: { effort: 'high', summary: 'auto' },
      tools: [{ strict: false }],
    });
    expect(body(server).input.filter(({ id }) => id)).toEqual([]);
    expect(body(server).input.at(-1).output[1].image_url).toBe('data:image/png;base64,AAAA');
  });

  test('goes without summaries for an account that may not have them', async () => {
    const text = 'Your organization must be verified to generate reasoning summaries.';
    const { ask, server } = await scripted([{ status: 400, text }, OK], OPENAI);
    await ask();
    expect(body(server).reasoning?.summary).toBeUndefined();
  });

  test.each([
    ['context_length_exceeded', /too long/],
    ['insufficient_quota', /out of credit/],
  ])('%s inside a stream is not retried', async (code, message) => {
    const failed = stream({ type: 'response.failed', response: { error: { code, message: 'No.' } } });
    const { ask, retries } = await scripted([failed], OPENAI);
    await expect(ask()).rejects.toThrow(message);
    expect(retries).toEqual([]);
  });
});

describe('Anthropic', () => {
  test('marks the system prompt and the ends of this request and the last, and sends images in results', async () => {
    const { ask, server } = await scripted([OK], CLAUDE);
    await ask([
      user('a'),
      assistant('b'),
      user('c'),
      assistant('', [call('a')]),
      result('a', 'A', { images }),
    ]);
    const { system, messages } = body(server);
    const blocks = [...system, ...messages.flatMap(({ content }) => content)];
    expect(blocks.filter((block) => block.cache_control).map((block) => block.text ?? block.type)).toEqual([
      'Be brief.',
      'c',
      'tool_result',
    ]);
    expect(blocks.at(-1).content[1].source.data).toBe('AAAA');
  });

  test.each([
    ['claude-opus-4-6', undefined, { type: 'adaptive', display: 'summarized' }],
    ['claude-opus-4-6', 'none', { type: 'disabled' }],
    ['claude-sonnet-4-20250514', undefined, undefined],
    ['claude-haiku-4-5', 'low', { type: 'enabled', budget_tokens: 4000 }],
  ])('%s at effort %s thinks in the way that it can', async (model, reasoningEffort, thinking) => {
    const { ask, server } = await scripted([OK], { ...CLAUDE, model, reasoningEffort });
    await ask();
    expect([body(server).thinking, body(server).max_tokens]).toEqual([thinking, 32_000]);
  });

  test('no budget is set in a run of calls that another model began', async () => {
    const { ask, server } = await scripted([OK], {
      ...CLAUDE,
      model: 'claude-haiku-4-5',
      reasoningEffort: 'low',
    });
    await ask([user('hi'), assistant('', [call('a')]), result('a', 'A')]);
    expect(body(server).thinking).toBeUndefined();
  });

  test.each([
    'prompt is too long: 210000 tokens > 200000 maximum',
    'input length and `max_tokens` exceed context limit: 188240 + 32000 > 200000',
  ])('the window in "%s" is remembered for every client', async (text) => {
    const { ask, model, server } = await scripted([{ status: 400, text }], CLAUDE);
    expect(await model.contextWindow()).toBe(1_000_000);
    await expect(ask()).rejects.toThrow(ContextOverflowError);
    expect(await modelAt(`${server.url}/v1`, CLAUDE).model.contextWindow()).toBe(200_000);
  });
});

describe('OpenRouter', () => {
  test('reasoning details go back whole', async () => {
    const piece = (fields) => delta({ reasoning_details: [{ type: 'reasoning.text', index: 0, ...fields }] });
    const pieces = [piece({ text: 'H' }), piece({ text: 'm.' }), piece({ signature: 's' })];
    const { ask, sent } = await scripted([stream(...pieces, fragment(0, 'a', 'read', '{}'), finish())]);
    await ask(after(await ask()));
    expect(sent()[2].reasoning_details).toEqual([
      { type: 'reasoning.text', index: 0, text: 'Hm.', signature: 's' },
    ]);
  });

  test("the upstream provider's words are shown", async () => {
    const error = {
      message: 'Provider returned error',
      metadata: { raw: '{"error":{"message":"Bad schema"}}' },
    };
    await expect((await scripted([respond(400, { error })])).ask()).rejects.toThrow('Bad schema');
  });
});

test('the list of models has chat models only, newest first, and a page is no list', async () => {
  const data = [{ id: 'old', created: 1 }, { id: 'nomic-embed-text' }, { id: 'new', created: 2 }];
  const origin = await serve(({ url }, response) =>
    response.end(url === '/v1/models' ? JSON.stringify({ data }) : '<html>'),
  );
  expect(await listModels({ ...LOCAL, baseUrl: `${origin}/v1` }, {})).toEqual(['new', 'old']);
  await expect(listModels({ ...LOCAL, baseUrl: origin }, {})).rejects.toThrow('--base-url');
});
