import { existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import type { ToolOffer } from '../../../src/agents/bridge/mcp-server.ts';
import { serveTools } from '../../../src/agents/bridge/serve-tools.ts';
import { defineTool } from '../../../src/tools/define-tool.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { connectTo } from './client.ts';

const look = defineTool({
  name: 'look',
  description: 'Looks.',
  schema: z.object({ at: z.string() }),
  effect: 'read',
  run: async () => ({ output: '' }),
  title: ({ at }) => at,
});

async function serve(call: ToolOffer['call'] = async () => ({ output: 'ok', failed: false }), parent?) {
  const server = await serveTools('bridged', { tools: [look], call }, parent);
  onTestFinished(server.close);
  return { ...server, socket: server.launch.args.at(-1) };
}

test('lists the tools, and carries large arguments and results unchanged', async () => {
  const { launch } = await serve(async (name, { at }) => ({ output: `${name} ${at}`, failed: false }));
  const { client, call } = await connectTo(launch);
  expect((await client.listTools()).tools).toMatchObject([
    { name: 'look', description: 'Looks.', inputSchema: { required: ['at'] } },
  ]);
  const at = 'é\u2028\n🙂'.repeat(50_000);
  expect(await call('look', { at })).toEqual({ text: `look ${at}`, isError: false });
});

test('a failure is a result for the model to read', async () => {
  const { launch } = await serve(() => Promise.reject(new Error('The disk is full.')));
  const { call } = await connectTo(launch);
  expect(await call('look')).toEqual({ text: 'The disk is full.', isError: true });
});

test('a call is aborted when its client goes away, and the next client is served', async () => {
  const signals: AbortSignal[] = [];
  const { launch } = await serve((_name, _args, signal) => new Promise(() => signals.push(signal)));
  const { client, call } = await connectTo(launch);
  call('look').catch(() => {});
  await expect.poll(() => signals.length).toBe(1);
  await client.close();
  await expect.poll(() => signals[0].aborted).toBe(true);
  expect((await (await connectTo(launch)).client.listTools()).tools).toHaveLength(1);
});

test('only the owner can reach the socket, and closing ends the relay and removes the folder', async () => {
  const { launch, socket, close } = await serve();
  expect([dirname(socket), socket].map((path) => statSync(path).mode & 0o777)).toEqual([0o700, 0o600]);
  const { client } = await connectTo(launch);
  const ended = new Promise<void>((resolve) => (client.onclose = resolve));
  await close();
  await ended;
  expect(existsSync(dirname(socket))).toBe(false);
  const late = await execa(launch.command, launch.args, { reject: false });
  expect(late).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/^baton: .* is gone.*$/) });
});

test('a temporary folder too deep for a socket is passed over, and a missing one is named', async () => {
  const deep = join(createSandbox().root, 'x'.repeat(120));
  mkdirSync(deep);
  const { launch, socket } = await serve(undefined, deep);
  expect(socket.length).toBeLessThan(104);
  expect(await (await connectTo(launch)).call('look')).toMatchObject({ text: 'ok' });
  await expect(serve(undefined, '/no/such/folder')).rejects.toThrow(/no\/such\/folder.*Set TMPDIR/);
});
