import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, onTestFinished, test } from 'vitest';
import { covers } from '../../../src/protocol/rules.ts';
import { serverPrefix, toolName } from '../../../src/extensions/mcp/names.ts';
import { isRunning } from '../../support/tools.ts';
// @ts-expect-error It is plain JavaScript, so that Node can also run it.
import { sampleServer } from './sample-server.mjs';
import { connect } from './connect.ts';
import { SAMPLE } from './sample.ts';

test('lists every page in order, follows changes, and ends the server on closing', async () => {
  const { server, call } = await connect(SAMPLE);
  const names = server.tools.map(({ name }) => name);
  expect(names).toHaveLength(11);
  expect(names).toEqual(names.toSorted());
  await call('grow');
  await expect.poll(() => server.summary).toBe('12 tools');
  const pid = Number((await call('pid')).output);
  expect(isRunning(pid)).toBe(true);
  await server.close();
  expect(isRunning(pid)).toBe(false);
});

test('turns each kind of result into output and a title without JSON', async () => {
  const { call } = await connect(SAMPLE);
  expect(await call('echo', { query: 'shoes', page: 2, owner: null, raw: '{"a":1}' })).toMatchObject({
    title: 'shoes, page 2 · 1 line',
    output: expect.stringContaining('"owner":null'),
  });
  expect(await call('weather')).toMatchObject({ title: 'weather · 1 line', output: '{"degrees":3}' });
  expect(await call('refuse')).toMatchObject({ status: 'error', title: 'refuse · No such order' });
  expect((await call('pictures')).images).toMatchObject([{ mediaType: 'image/png' }]);
  expect((await call('flood')).output).toContain('characters left out');
});

test('fills in variables and withholds model keys', async () => {
  const env = { A: '${GIVEN}-${ABSENT:-usual}' };
  const { call } = await connect({ ...SAMPLE, env }, { GIVEN: 'x', OPENAI_API_KEY: 'sk-12345678' });
  expect((await call('variable', { name: 'A' })).output).toBe('x-usual');
  expect((await call('variable', { name: 'OPENAI_API_KEY' })).output).toBe('undefined');
});

test('cancels an interrupted call on the server, and reports a crash with its stderr', async () => {
  const { call } = await connect(SAMPLE);
  const interrupt = new AbortController();
  const hanging = call('hang', {}, { signal: interrupt.signal });
  await call('pid');
  interrupt.abort();
  expect((await hanging).output).toBe('The call was interrupted.');
  await expect.poll(async () => (await call('cancelled')).output).toBe('1');
  expect((await call('crash')).output).toMatch(/exited with code 3[^]*out of cheese/);
});

test.each([
  [{ command: 'no-such-server' }, 'no-such-server was not found'],
  [{ command: '/bin/sh', args: ['-c', 'echo bad key >&2; exit 1'] }, 'code 1.\nbad key'],
  [{ command: '/bin/sh', args: ['-c', 'while read x; do :; done'], timeout: 1000 }, 'no answer in 1 s'],
  [{ command: '${ABSENT}' }, 'ABSENT is not set'],
  [{ command: 'x', args: 'y' }, 'In .mcp.json, args must be a list'],
  [{ type: 'ws', url: 'http://localhost' }, 'must be stdio, http or sse'],
  [{ command: 'x', cwd: 'absent' }, 'Its cwd, absent, is not a folder'],
  [{ url: 'http://localhost', oauth: { callbackPort: 0 } }, 'oauth.callbackPort must be a port'],
  [null, 'must hold a command or a url'],
])('says why %j cannot be used', async (written, reason) => {
  expect((await connect(written)).server.failure).toContain(reason);
});

test('speaks HTTP with its headers, directly and through a proxy', async () => {
  const http = createServer(async (request, response) => {
    if (request.headers.authorization !== 'Bearer t') return void response.writeHead(401).end();
    if (request.method !== 'POST') return void response.writeHead(405).end();
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await sampleServer().connect(transport);
    await transport.handleRequest(request, response);
  }).listen(0, '127.0.0.1');
  onTestFinished(() => void http.close());
  await once(http, 'listening');
  const url = `http://127.0.0.1:${(http.address() as AddressInfo).port}`;
  const headers = { Authorization: 'Bearer ${TOKEN}' };

  expect((await connect({ url })).server.failure).toContain('HTTP 401');
  const direct = await connect({ url, headers }, { TOKEN: 't' });
  expect((await direct.call('echo', { a: 1 })).output).toBe('{"a":1}');
  const proxied = await connect({ url: 'http://mcp.invalid/', headers }, { TOKEN: 't', HTTP_PROXY: url });
  expect(proxied.server.failure).toBeUndefined();
  expect(proxied.server.summary).toBe('11 tools');
});

test('gives valid, distinct names that only their own server’s rule covers', () => {
  const parts = ['a', 'a_', '_a', 'a__a', 'a.b', 'a_b', '日本', 'x'.repeat(80), 'x'.repeat(81)];
  const pairs = parts.flatMap((server) => parts.map((tool) => ({ server, name: toolName(server, tool) })));
  expect(new Set(pairs.map(({ name }) => name)).size).toBe(pairs.length);
  for (const { server, name } of pairs) {
    expect(name).toMatch(/^[\w-]{1,64}$/);
    expect(parts.filter((each) => covers(serverPrefix(each), name))).toEqual([server]);
  }
});

test('hides the key that a server printed from the result of the call that it died in', async () => {
  const args = ['-c', 'echo "using $API_TOKEN" >&2; exec "$@"', 'sh', SAMPLE.command, ...SAMPLE.args];
  const { call } = await connect({ command: '/bin/sh', args, env: { API_TOKEN: 'tok-12345678' } });
  expect((await call('crash')).output).toContain('using [hidden key]');
});
