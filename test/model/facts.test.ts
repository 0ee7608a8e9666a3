import { describe, expect, test } from 'vitest';
import { lookUp } from '../../src/model/catalogue.ts';
import { FactFinder } from '../../src/model/facts.ts';
import { headersFor } from '../../src/model/headers.ts';
import { createHttp } from '../../src/model/http.ts';
import { listModels } from '../../src/model/list-models.ts';
import { loadPrices } from '../../src/model/prices.ts';
import { testCall } from '../../src/model/test-call.ts';
import { assistant, modelAt, respond, scripted, serve, user } from './harness.ts';

async function finderAt(routes, endpoint = {}) {
  const origin = await serve(({ url }, response) =>
    response.writeHead(routes[url] ? 200 : 404).end(JSON.stringify(routes[url])),
  );
  const defaults = { provider: 'openai-compatible', model: 'm', baseUrl: `${origin}/v1` };
  return new FactFinder({ ...defaults, ...endpoint }, createHttp({}));
}

const TOOLS = [{ name: 'read', description: '', inputSchema: {} }];
const reply = (finder, sent, read, items = []) =>
  finder.noteReply(
    { system: 'four'.repeat(3500), tools: TOOLS, items: [user('four'.repeat(sent - 3500)), ...items] },
    { usage: { inputTokens: read } },
  );
const ollama = (name, size) => ({ '/api/ps': { models: size ? [{ name, context_length: size }] : [] } });
const props = (size, tools = true) => ({
  default_generation_settings: { n_ctx: size },
  chat_template_caps: { supports_tools: tools },
});

describe('the catalogue', () => {
  test.each([
    ['gpt-4', 8192],
    ['gpt-3.5-turbo', 16_385],
    ['gpt-5', 272_000],
    ['gpt-5.4', 922_000],
    ['gpt-5.1-codex-max', 272_000],
    ['gpt-5-chat-latest', undefined],
    ['anthropic/claude-haiku-4.5', 200_000],
    ['us.anthropic.claude-sonnet-4-5-20250929-v1:0', 200_000],
    ['claude-opus-4-6', 1_000_000],
    ['models/gemini-2.5-pro', 1_048_576],
    ['my-own-model', undefined],
  ])('gives %s a window of %s', async (model, window) => {
    expect((await lookUp(model)).window).toBe(window);
  });

  test('fills in only what the server leaves out', async () => {
    const routes = { '/v1/models': { data: [{ id: 'deepseek-v4-pro', context_length: 65_536 }] } };
    const finder = await finderAt(routes, { model: 'deepseek-v4-pro' });
    expect([await finder.window(), (await finder.known()).vision]).toEqual([65_536, false]);
  });

  test.each(['openai-compatible', 'openai', 'anthropic'])(
    'has no say on a local %s server',
    async (provider) => {
      const model = 'glm-4.7-flash';
      const routes = ollama(model);
      const finder = await finderAt(routes, { provider, model });
      expect(await finder.window()).toBeLessThan(64_000);
      Object.assign(routes, ollama(`${model}:latest`, 4096));
      await reply(finder, 3600, 3600);
      expect(await finder.window()).toBe(4096);
    },
  );

  test.each([
    ['gpt-5.2', undefined, 'medium'],
    ['gpt-5.2', 'none', 'none'],
    ['gpt-5-pro', undefined, undefined],
    ['gpt-4.1', undefined, undefined],
  ])('%s, set to %s, gets the effort %s', async (model, reasoningEffort, sent) => {
    expect((await (await finderAt({}, { model, reasoningEffort })).known()).reasoningEffort).toBe(sent);
  });

  test('prices a reply by its host, and a local one not at all', async () => {
    const usage = { inputTokens: 100_000, cachedTokens: 50_000, outputTokens: 10_000 };
    const model = 'claude-sonnet-4-5';
    const costOf = await loadPrices();
    expect(costOf({ model, baseUrl: 'https://api.anthropic.com/v1' }, usage)).toBeCloseTo(0.315);
    expect(costOf({ model: `${model}[1m]` }, usage)).toBeCloseTo(0.315);
    expect(costOf({ model }, { ...usage, cacheWriteTokens: 40_000 })).toBeCloseTo(0.345);
    expect(
      costOf({ model }, { ...usage, cacheWriteTokens: 40_000, longCacheWriteTokens: 40_000 }),
    ).toBeCloseTo(0.435);
    expect(costOf({ model: 'gpt-5' }, { ...usage, cacheWriteTokens: 90_000 })).toBeCloseTo(0.16875, 4);
    expect(costOf({ model: 'home-made' }, usage)).toBeUndefined();
    const baseUrl = 'http://localhost:4000/v1';
    expect(costOf({ model: 'deepseek-chat', baseUrl }, usage)).toBeUndefined();
    expect(costOf({ model: 'gpt-oss-120b', baseUrl }, usage)).toBeUndefined();
    expect(costOf({ model: `anthropic/${model}`, baseUrl }, usage)).toBeCloseTo(0.315);
  });
});

describe('the server', () => {
  test('Anthropic lists an alias under its dated name', async () => {
    const capabilities = { thinking: { types: { adaptive: { supported: true } } } };
    const data = [{ id: 'claude-new-20270101', max_input_tokens: 500_000, max_tokens: 16_000, capabilities }];
    const finder = await finderAt(
      { '/v1/models?limit=1000': { data } },
      { provider: 'anthropic', model: 'claude-new' },
    );
    expect(await finder.window()).toBe(500_000);
    expect(await finder.known()).toMatchObject({ maxOutputTokens: 16_000, adaptiveThinking: true });
  });

  test('Mistral lists a window and vision', async () => {
    const data = [{ id: 'm', max_context_length: 262_144, capabilities: { vision: false } }];
    const finder = await finderAt({ '/v1/models': { data } });
    expect([await finder.window(), (await finder.known()).vision]).toEqual([262_144, false]);
  });

  test('a llama.cpp router is asked about the one model', async () => {
    const finder = await finderAt({ '/props': props(0), '/props?model=m&autoload=false': props(16_384) });
    expect(await finder.window()).toBe(16_384);
  });
});

describe('a session is warned', () => {
  test.each([
    [ollama('m', 4096), {}, /4,096 tokens.*OLLAMA_CONTEXT_LENGTH/],
    [ollama('m', 4096), { contextWindow: 64_000 }, /4,096 tokens.*OLLAMA_CONTEXT_LENGTH/],
    [{ '/props': props(8192) }, {}, /8,192 tokens.*--ctx-size/],
    [{}, { contextWindow: 4096 }, /Raise context_window/],
    [{ '/props': props(32_768, false) }, {}, /template of m has no tools/],
    [{ ...ollama('m', 32_768), '/api/show': { capabilities: ['completion'] } }, {}, /takes no tools/],
  ])('once of an unfit model: %#', async (routes, endpoint, words) => {
    const finder = await finderAt(routes, endpoint);
    expect(await reply(finder, 3600, 3600)).toMatch(words);
    expect(await reply(finder, 3700, 3700)).toBeUndefined();
  });

  test.each([
    ['a count that is a usual window', {}, [[6500, 4096]], true],
    ['a count just under one', {}, [[11_000, 8100]], true],
    [
      'a count that stops growing',
      {},
      [
        [6000, 5700],
        [7500, 5650],
      ],
      true,
    ],
    ['a count at the loaded window', ollama('m', 20_000), [[19_000, 20_000]], true],
    [
      'a tokenizer that beats the estimate',
      {},
      [
        [8000, 5700],
        [11_500, 8192],
      ],
      false,
    ],
    ['a request that fits the loaded window', ollama('m', 32_768), [[6500, 4096]], false],
  ])('of truncation, or not, by %s', async (_, routes, counts, warns) => {
    const finder = await finderAt(routes);
    const warnings = [];
    for (const [sent, read] of counts) warnings.push(await reply(finder, sent, read));
    expect(warnings.join().includes('truncated')).toBe(warns);
  });

  test('of what is known before the request, and of the rest when that fails', async () => {
    const routes = { ...ollama('scripted'), '/api/show': { capabilities: ['completion'] } };
    const events = [];
    const origin = await serve(({ url }, response) => {
      if (url === '/v1/chat/completions') {
        events.push('request');
        Object.assign(routes, ollama('scripted', 4096));
      }
      response.writeHead(routes[url] ? 200 : 400).end(JSON.stringify(routes[url]));
    });
    const request = { tools: TOOLS, onWarning: (text) => events.push(text) };
    await expect(modelAt(`${origin}/v1`).ask(undefined, request)).rejects.toThrow('400');
    expect(events).toEqual([
      expect.stringContaining('takes no tools'),
      'request',
      expect.stringContaining('4,096 tokens'),
    ]);
  });

  test('not of reasoning that a template drops', async () => {
    const thought = assistant('', [], { reasoning: 'four'.repeat(9000), replay: {} });
    expect(await reply(await finderAt({}), 4000, 3900, [thought])).toBeUndefined();
  });
});

describe('a request', () => {
  test.each([
    ['openai-compatible', '/chat/completions'],
    ['openai', '/responses'],
    ['anthropic', '/messages'],
  ])('to %s keeps the query and carries the headers', async (provider, route) => {
    const seen = [];
    const origin = await serve(({ url, headers }, response) => {
      seen.push(`${url} ${headers['x-team']}`);
      response.writeHead(401).end();
    });
    const server = { provider, baseUrl: `${origin}/d?api-version=1`, headers: { 'x-team': 'red' } };
    await expect(modelAt(server.baseUrl, server).ask()).rejects.toThrow('401');
    await expect(listModels(server, {})).rejects.toThrow('401');
    expect(seen).toContain(`/d${route}?api-version=1 red`);
    expect(seen.filter((each) => !/\?api-version=1(&.*)? red$/.test(each))).toEqual([]);
  });

  test('to Azure has a key in api-key, and a token as a bearer’s', () => {
    const azure = { provider: 'openai', baseUrl: 'https://mine.openai.azure.com/openai/v1' };
    expect(headersFor({ ...azure, apiKey: 'k' })).toEqual({ 'user-agent': 'baton', 'api-key': 'k' });
    expect(headersFor({ ...azure, apiKey: 'eyJ.a.b' }).authorization).toBe('Bearer eyJ.a.b');
  });

  async function sentTo(endpoint) {
    const { ask, server } = await scripted([{ text: 'hi' }], endpoint);
    await ask();
    return server.requests.at(-1);
  }

  test('to a deployment of any name keeps its effort', async () => {
    const { raw } = await sentTo({ provider: 'openai', model: 'prod', reasoningEffort: 'high' });
    expect(raw).toMatchObject({ reasoning: { effort: 'high' }, include: ['reasoning.encrypted_content'] });
  });

  test('lets Claude drop thoughts whose prefix has changed, and gives the highest effort room', async () => {
    const bound = await sentTo({ provider: 'anthropic', model: 'claude-opus-5-5', reasoningEffort: 'max' });
    expect(bound.raw.thinking.block_binding).toEqual({ prefix_mismatch_behavior: 'drop_block' });
    expect(bound.raw.max_tokens).toBe(64_000);
    const earlier = await sentTo({ provider: 'anthropic', model: 'claude-opus-4-6' });
    expect(earlier.raw.thinking).toEqual({ type: 'adaptive', display: 'summarized' });
  });

  test('asks for thinking between calls, beside the user’s own betas', async () => {
    const { headers } = await sentTo({
      provider: 'anthropic',
      model: 'claude-sonnet-4-5',
      reasoningEffort: 'low',
      headers: { 'anthropic-beta': 'mine' },
    });
    expect(headers['anthropic-beta'].split(',')).toEqual(
      expect.arrayContaining(['mine', 'interleaved-thinking-2025-05-14']),
    );
  });
});

test('a test call goes on when the server only asks for another form of request', async () => {
  const refusal = respond(400, { error: { message: 'Conversation roles must alternate user/assistant' } });
  const { server } = await scripted([refusal, { text: 'OK' }]);
  const endpoint = { provider: 'openai-compatible', model: 'scripted', baseUrl: `${server.url}/v1` };
  expect(await testCall(endpoint, {}, new AbortController().signal)).toEqual([]);
  expect(server.requests).toHaveLength(2);
});
