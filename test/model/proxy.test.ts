import { expect, test } from 'vitest';
import { proxyFor } from '../../src/system/proxy.ts';
import { delta, finish, modelAt, serve, sse } from './harness.ts';

test('a request goes through the proxy', async () => {
  const proxy = await serve(({ url }, response) => response.end(sse(delta({ content: url }), finish())));
  const { ask } = modelAt('http://model.invalid/v1', {}, { HTTP_PROXY: proxy });
  expect((await ask()).text).toBe('http://model.invalid/v1/chat/completions');
});

test("a proxy gets its own login, and the server's key beside it", async () => {
  const proxy = await serve(({ headers }, response) => {
    const content = [headers.host, headers['proxy-authorization'], headers.authorization].join();
    response.end(sse(delta({ content }), finish()));
  });
  const env = { HTTP_PROXY: proxy.replace('//', '//me:p%40ss@') };
  const { ask } = modelAt('http://old:login@model.invalid/v1', { apiKey: 'k' }, env);
  expect((await ask()).text).toBe(`model.invalid,Basic ${btoa('me:p@ss')},Bearer k`);
});

test.each([
  ['https://api.example.test', '', true],
  ['http://api.example.test', '', false],
  ['https://localhost:8080', '', false],
  ['https://api.example.test', 'other, .example.test', false],
  ['https://api.example.test', 'example.test:443', false],
  ['https://api.example.test', 'ample.test', true],
  ['https://api.example.test', '*', false],
])('%s with NO_PROXY=%j uses HTTPS_PROXY: %s', (url, NO_PROXY, used) => {
  const proxy = proxyFor(new URL(url), { HTTPS_PROXY: 'proxy.test:3128', NO_PROXY });
  expect(proxy?.address).toBe(used ? 'http://proxy.test:3128' : undefined);
});
