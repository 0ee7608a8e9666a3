import { expect, test } from 'vitest';
import { estimateItemTokens, estimateTokens } from '../../src/model/tokens.ts';
import { delta, finish, modelAt, result, scripted, serve, sse, user } from './harness.ts';

async function serverWith(routes, endpoint = {}) {
  const asked = [];
  const origin = await serve(({ url, method }, response) => {
    asked.push(url);
    if (method === 'POST') response.end(sse(delta({ content: 'ok' }), finish()));
    else response.writeHead(routes[url] ? 200 : 404).end(JSON.stringify(routes[url]));
  });
  return { asked, ...modelAt(`${origin}/v1`, endpoint) };
}

const listing = (fields) => ({
  data: [
    { id: 'another', max_model_len: 1 },
    { id: 'scripted', ...fields },
  ],
});
const OLLAMA = { '/api/ps': { models: [{ name: 'scripted:latest', context_length: 8192 }] } };

test.each([
  ['vLLM', { '/v1/models': listing({ max_model_len: 8192 }) }],
  ['OpenRouter', { '/v1/models': listing({ context_length: 8192 }) }],
  [
    'llama.cpp',
    {
      '/v1/models': listing({ meta: { n_ctx_train: 131_072 } }),
      '/props': { default_generation_settings: { n_ctx: 8192 } },
    },
  ],
  ['LM Studio', { '/api/v0/models': listing({ max_context_length: 131_072, loaded_context_length: 8192 }) }],
  ['Ollama', OLLAMA],
])('%s is asked once for the window that it has loaded', async (_, routes) => {
  const { model, asked } = await serverWith(routes);
  expect([await model.contextWindow(), await model.contextWindow()]).toEqual([8192, 8192]);
  expect(new Set(asked).size).toBe(asked.length);
});

test('the setting wins, and nothing is asked', async () => {
  const { model, asked } = await serverWith(OLLAMA, { contextWindow: 32_768 });
  expect(await model.contextWindow()).toBe(32_768);
  expect(asked).toEqual([]);
});

test('a server that loads the model on demand is asked again after the first reply', async () => {
  const routes = {};
  const { model, ask } = await serverWith(routes);
  expect(await model.contextWindow()).toBe(128_000);
  Object.assign(routes, OLLAMA);
  await ask();
  expect(await model.contextWindow()).toBe(8192);
});

test('a silent server gets the default', async () => {
  expect(await modelAt(await serve(() => {})).model.contextWindow()).toBe(128_000);
});

test('a count far below what was sent is warned of, once', async () => {
  const { ask } = await scripted([9000, 4096].map((inputTokens) => ({ text: 'ok', inputTokens })));
  const warning = async () => (await ask([user('word '.repeat(8000))])).warning;
  expect([await warning(), await warning(), await warning()]).toEqual([
    undefined,
    expect.stringContaining('truncated'),
    undefined,
  ]);
});

test('estimates go by bytes, but not for images or what the model never sees', () => {
  expect([estimateTokens('abcd'), estimateTokens('你好世界')]).toEqual([1, 3]);
  expect(estimateItemTokens({ type: 'info', text: 'hello' })).toBe(0);
  expect(estimateItemTokens(result('a', '', { images: [{ base64: 'A'.repeat(1e6) }] }))).toBe(1504);
});
