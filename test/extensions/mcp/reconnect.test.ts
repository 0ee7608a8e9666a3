import { randomUUID } from 'node:crypto';
import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { SSEServerTransport } from '@modelcontextprotocol/sdk/server/sse.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { expect, test, vi } from 'vitest';
import { connect, listen } from './connect.ts';
// @ts-expect-error It is plain JavaScript, so that Node can also run it.
import { sampleServer } from './sample-server.mjs';
import { SAMPLE } from './sample.ts';

/** A streamable HTTP server with sessions, which answers `unknown` to one that it has forgotten. */
async function sessionServer(unknown = 404) {
  const sessions = new Map<unknown, StreamableHTTPServerTransport>();
  const state = { sessions, calls: 0, latest: sampleServer() };
  const listening = await listen(async (request, response) => {
    const id = request.headers['mcp-session-id'];
    if (id && !sessions.has(id)) return void response.writeHead(unknown).end('No valid session ID provided');
    if (id) return sessions.get(id)!.handleRequest(request, response);
    const transport = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (made): void => void sessions.set(made, transport),
    });
    transport.onmessage = (message) =>
      void ('method' in message && message.method === 'tools/call' && state.calls++);
    await (state.latest = sampleServer()).connect(transport);
    await transport.handleRequest(request, response);
  });
  return Object.assign(state, listening);
}

test('restarts a server that died, keeps its tools meanwhile, and does not repeat the call', async () => {
  const onConnected = vi.fn();
  const { server, call } = await connect(SAMPLE, {}, { onConnected });
  const { tools } = server;
  const first = (await call('pid')).output;
  expect((await call('crash')).output).toMatch(/code 3[^]*may have run, so it was not repeated/);
  expect(server.tools).toBe(tools);
  const second = await call('pid');
  expect(second.output).toMatch(/^\d+$/);
  expect(second.output).not.toBe(first);
  expect(onConnected).toHaveBeenCalledTimes(2);
});

test('gives up after its restarts, and says why once', async () => {
  const script = 'echo >> starts; if [ -e broken ]; then echo no database >&2; exit 1; fi; exec "$@"';
  const args = ['-c', script, 'sh', SAMPLE.command, ...SAMPLE.args];
  const onFailure = vi.fn();
  const { server, cwd, call } = await connect(
    { command: '/bin/sh', args },
    {},
    { restartDelays: [0, 1], onFailure },
  );
  writeFileSync(join(cwd, 'broken'), '');
  await call('crash');
  await expect.poll(() => server.state).toBe('failed');
  expect(server).toMatchObject({
    tools: [],
    failure: expect.stringMatching(/no database\n.*after 2 restarts/),
  });
  expect(readFileSync(join(cwd, 'starts'), 'utf8')).toHaveLength(3);
  expect(onFailure).toHaveBeenCalledOnce();
});

test('a call that waits for a restart can be interrupted', async () => {
  const { call } = await connect(SAMPLE, {}, { restartDelays: [600_000] });
  await call('crash');
  expect((await call('pid', {}, { signal: AbortSignal.timeout(20) })).output).toBe(
    'The call was interrupted.',
  );
});

test.each([404, 400])('starts a new session after a %i, and runs each call once', async (status) => {
  const remote = await sessionServer(status);
  const { call } = await connect({ url: remote.url });
  for (let round = 1; round <= 7; round++) {
    remote.sessions.clear();
    expect((await call('echo', { round })).output).toBe(`{"round":${round}}`);
  }
  expect(remote.calls).toBe(7);
});

test('ends a call whose HTTP server goes away', async () => {
  const remote = await sessionServer();
  const { call } = await connect({ url: remote.url });
  const hanging = call('hang');
  await expect.poll(() => remote.calls).toBe(1);
  remote.http.close().closeAllConnections();
  expect((await hanging).output).toContain('may have run');
});

test.each(['sse', 'http', undefined])(
  'reaches an SSE server as type %s, and again after a drop',
  async (type) => {
    let transport: SSEServerTransport;
    let streams = 0;
    const { url } = await listen(async (request, response) => {
      if (request.headers['x-team'] !== 'blue') return void response.writeHead(403).end();
      if (request.url?.startsWith('/messages')) return transport.handlePostMessage(request, response);
      if (request.method !== 'GET') return void response.writeHead(405).end();
      streams++;
      await sampleServer().connect((transport = new SSEServerTransport('/messages', response)));
    });
    const { call } = await connect({ type, url, headers: { 'X-Team': 'blue' } });
    await transport!.close();
    await expect.poll(() => streams).toBe(2);
    expect((await call('echo', { a: 1 })).output).toBe('{"a":1}');
  },
);

test('reports the first failure if the SSE transport fails too, and gives up on a silent stream', async () => {
  const missing = await listen((request, response) =>
    response.writeHead(request.method === 'GET' ? 500 : 404).end(),
  );
  expect((await connect({ url: missing.url })).server.failure).toContain('HTTP 404');
  const silent = await listen(() => {});
  const { server } = await connect({ type: 'sse', url: silent.url, timeout: 1000 });
  expect(server.failure).toContain('no answer in 1 s');
});

test('gives the workspace as the root, but not to a command that was given its folders', async () => {
  const remote = await sessionServer();
  const { cwd } = await connect({ url: remote.url });
  await expect
    .poll(() => remote.latest.listRoots(undefined, { timeout: 200 }))
    .toMatchObject({ roots: [{ uri: pathToFileURL(cwd).href }] });

  async function offersRoots(extra: object): Promise<boolean> {
    const args = ['-c', 'head -n 1 > hello', 'sh', '/tmp'];
    const { cwd: folder } = await connect({ command: '/bin/sh', args, ...extra }, { PATH: process.env.PATH });
    return 'roots' in JSON.parse(readFileSync(join(folder, 'hello'), 'utf8')).params.capabilities;
  }
  expect([await offersRoots({}), await offersRoots({ roots: true })]).toEqual([false, true]);
});
