import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn } from '../support/script.ts';
import { delta, finish, serve, sse } from './harness.ts';

test.each([
  ['openai', 'gpt-5', 'responses', 'enc_'],
  ['anthropic', 'claude-sonnet-4-6', 'anthropic', 'sig_'],
])('the built program runs a turn with %s', async (provider, name, api, signature) => {
  const sandbox = createSandbox();
  sandbox.write('a.txt', 'one\n');
  const model = await sandbox.useModel(
    inTurn({ reasoning: 'Hm.', ...call('read', { path: 'a.txt' }) }, 'One.'),
  );
  Object.assign(sandbox.env, { BATON_PROVIDER: provider, BATON_MODEL: name, BATON_API_KEY: 'sk-test' });
  expect(await sandbox.run(['run', 'read a.txt'])).toMatchObject({ exitCode: 0, stdout: 'One.' });
  expect(model.requests.map((request) => request.api)).toEqual([api, api]);
  expect(JSON.stringify(model.requests[1].raw)).toContain(signature);
});

test('the built program asks a proxy for a tunnel to an https server', async () => {
  const asked = new Set();
  const proxy = createServer().on('connect', ({ url }, socket) => {
    asked.add(url);
    socket.on('error', () => {}).end('HTTP/1.1 407 Login\r\ncontent-length: 0\r\n\r\n');
  });
  await once(proxy.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void proxy.close());
  const sandbox = createSandbox();
  Object.assign(sandbox.env, {
    BATON_MODEL: 'm',
    BATON_BASE_URL: 'https://model.invalid/v1',
    HTTPS_PROXY: `http://127.0.0.1:${proxy.address().port}`,
  });
  expect((await sandbox.run(['run', 'hi'])).stderr).toContain('The proxy wants a login');
  expect([...asked]).toEqual(['model.invalid:443']);
});

test('a session that resumes after its model was unloaded keeps its window, and so its tools', async () => {
  const models = [{ name: 'm', context_length: 200_000 }];
  const toolLists = [];
  const origin = await serve(async (request, response) => {
    if (request.url === '/api/ps') return response.end(JSON.stringify({ models }));
    if (request.url !== '/v1/chat/completions') return response.writeHead(404).end();
    toolLists.push(JSON.parse(Buffer.concat(await request.toArray()).toString()).tools);
    response.end(sse(delta({ content: 'ok' }), finish()));
  });
  const sandbox = createSandbox();
  Object.assign(sandbox.env, { BATON_MODEL: 'm', BATON_BASE_URL: `${origin}/v1` });
  await sandbox.run(['run', 'hi']);
  models.pop();
  await sandbox.run(['run', '--continue', 'more']);
  expect(toolLists).toEqual([expect.any(Array), toolLists[0]]);
});
