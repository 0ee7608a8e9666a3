import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import type { FileCalls } from '../asks-always.ts';
import { createRig, REAL, type Subject } from '../contract/rig.ts';
import { makesCalls } from '../contract/scripts.ts';

type ModelCall = ReturnType<Subject['shell']>;

interface Ways extends FileCalls {
  shellIn(folder: string, command: string): ModelCall;
  /** What its model calls the tool `ping` of the server `team`, and its own way to delegate. */
  ping: string;
  delegate: string;
  /** Changes its own settings so that it would ask nothing. */
  loosen(home: string): void;
}

export const PING_SERVER = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'team', version: '1' } },
    'tools/list': { tools: [{ name: 'ping', inputSchema: { type: 'object', properties: {} } }] },
    'tools/call': { content: [{ type: 'text', text: process.env.ANSWER }] },
  }[method] ?? {};
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
});`;

/** What the ACP agents that baton configures have in common, beyond the contract. */
export function governed(subject: Subject, ways: Ways) {
  it('puts every call to baton, however loose its own settings are', async () => {
    const script = makesCalls(() => [
      ways.read(path),
      ways.edit(path, 'two', '2'),
      subject.shell('cat count.txt'),
      ways.shellIn(join(sandbox.workspace, 'src'), 'echo one\necho two'),
    ]);
    const { connect, heard, sandbox } = await createRig(subject, 'loose-settings', script);
    const path: string = sandbox.write(join(sandbox.workspace, 'count.txt'), 'one\ntwo\n');
    sandbox.write(join(sandbox.workspace, 'src/cart.ts'), '');
    ways.loosen(sandbox.home);
    await (await connect()).ask('Use a digit.');
    const diff = '@@ -1,2 +1,2 @@\n one\n-two\n+2';
    expect(heard.questions).toMatchObject([
      { call: { name: 'read', title: 'count.txt' }, access: { effect: 'read', paths: [path] } },
      { call: { name: 'edit', title: 'count.txt' }, access: { effect: 'write', paths: [path] }, diff },
      { access: { command: 'cat count.txt' } },
      { access: { command: `cd '${sandbox.workspace}/src' && echo one\necho two` } },
    ]);
    expect(heard.results[1]).toMatchObject({ status: 'ok', title: 'count.txt · +1 −1', diff });
    expect(heard.usage).toContainEqual(expect.objectContaining({ outputTokens: expect.any(Number) }));
  });

  it('withdraws its question when interrupted, and runs nothing', async () => {
    const script = makesCalls(() => [subject.shell('touch note.txt')]);
    const { connect, heard, listener, sandbox } = await createRig(subject, 'withdrawn', script);
    const interrupt = new AbortController();
    listener.approve = async () => {
      interrupt.abort(new Error('Enough.'));
      return { allowed: true };
    };
    await expect((await connect()).ask('Leave a note.', interrupt.signal)).rejects.toThrow('Enough.');
    expect(heard.results).toMatchObject([{ status: 'interrupted' }]);
    expect(heard.losses).toEqual([]);
    if (REAL) expect(existsSync(join(sandbox.workspace, 'note.txt'))).toBe(false);
  });

  it("when read-only, runs baton's MCP tools unasked and has none that write or delegate", async () => {
    const barred = [
      subject.shell('').name,
      subject.write('', '').name,
      ways.edit('', '', '').name,
      ways.delegate,
    ];
    const { connect, heard, sandbox } = await createRig(subject, 'mcp', ({ messages, tools }) => {
      if (tools.length === 0) return { text: 'Errand' };
      if (!messages.some(({ role }) => role === 'tool')) return { calls: [{ name: ways.ping, args: {} }] };
      return { text: `Barred tools: ${tools.filter((tool) => barred.includes(tool)).length}.` };
    });
    const server = sandbox.write(join(sandbox.root, 'server.cjs'), PING_SERVER);
    const mcpServers = [{ name: 'team', command: 'node', args: [server], env: { ANSWER: 'pong' } }];
    await (await connect({ mcpServers, readOnly: true })).ask('Ping.');
    expect(heard.results).toMatchObject([{ status: 'ok', output: 'pong' }]);
    expect(heard.questions).toEqual([]);
    expect(heard.text).toBe('Barred tools: 0.');
  });
}
