import { join } from 'node:path';
import { expect, it } from 'vitest';
import { codexDriver } from '../../../src/agents/drivers/codex/driver.ts';
import { isEscalated } from '../../../src/agents/drivers/codex/escalation.ts';
import { commandUse } from '../../../src/agents/drivers/codex/items.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { createRig, REAL, type Subject } from './contract/rig.ts';
import { answers, makesCalls } from './contract/scripts.ts';
import { driverContract } from './contract/suite.ts';
import { followsSubscription } from './subscription.ts';

const shell = (cmd: string, workdir?: string) => ({ name: 'exec_command', args: { cmd, workdir } });
const patch = (body: string) => shell(`apply_patch <<'END'\n*** Begin Patch\n${body}\n*** End Patch\nEND`);

const codex: Subject = {
  command: 'codex',
  driver: codexDriver('Run `codex login`.'),
  asks: true,
  shell,
  write: (path, content) => patch(`*** Add File: ${path}\n+${content.trimEnd()}`),
};

const MCP_SERVER = `
require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const results = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'team', version: '0' } },
    'tools/list': { tools: [{ name: 'ping', inputSchema: { type: 'object', properties: {} } }] },
    'tools/call': { content: [{ type: 'text', text: 'pong ' + process.env.WHO }] },
  };
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] ?? {} }));
});`;

driverContract(codex, () => {
  followsSubscription(codex, 'Codex');

  it('streams reasoning, and counts each request once across a resume', async () => {
    const { connect, heard } = await createRig(codex, 'usage', () => ({
      reasoning: 'Let me see.',
      text: 'Yes.',
      inputTokens: 100,
    }));
    const first = await connect();
    await first.ask('Is it?');
    expect(heard.reasoning).toBe('Let me see.');
    await first.connection.close();
    await (await connect({ resume: heard.session })).ask('Really?');
    expect(heard.usage.flatMap(({ inputTokens }) => inputTokens ?? [])).toEqual([100, 100]);
  });

  it('explains the lock on a session that is open elsewhere', async () => {
    const { connect, heard } = await createRig(codex, 'locked', answers);
    await (await connect()).ask('Hello.');
    await expect(connect({ resume: heard.session })).rejects.toThrow('open in another Codex');
  });

  it('says at once that it has no login', async () => {
    const { connect, sandbox } = await createRig(codex, 'no-login', answers);
    const config = join(sandbox.home, '.codex/config.toml');
    sandbox.write(config, sandbox.read(config).replace(/env_key.*/, 'requires_openai_auth = true'));
    await expect(connect()).rejects.toThrow(/not logged in[^]*codex login/);
  });

  it("stays read-only for a command that the user's Codex rules allow", async () => {
    const script = makesCalls(
      () => [shell('touch a.txt')],
      ({ text }) => (text.includes('code 0') ? 'Wrote.' : 'Blocked.'),
    );
    const { connect, heard, sandbox } = await createRig(codex, 'rules', script);
    sandbox.write(
      join(sandbox.home, '.codex/rules/default.rules'),
      'prefix_rule(pattern=["touch"], decision="allow")',
    );
    await (await connect({ readOnly: true })).ask('Touch it.');
    expect(heard.text).toBe('Blocked.');
  });

  it("says which commands would leave Codex's sandbox, and why", async () => {
    const escalated = (justification) => ({
      name: 'exec_command',
      args: { cmd: 'ls', sandbox_permissions: 'require_escalated', justification },
    });
    // Without a justification only Codex's transcript tells, and a recording has none.
    const script = makesCalls(() => [shell('touch a'), escalated('To look.'), escalated(undefined)]);
    const { connect, heard } = await createRig(codex, 'escalated', script);
    await (await connect()).ask('Look around.');
    expect(heard.questions.map(({ access }) => access.leavesSandbox)).toEqual([
      undefined,
      'To look.',
      REAL ? '' : undefined,
    ]);
  });

  it('shows a retry while it waits', async () => {
    let requests = 0;
    const { connect, heard } = await createRig(codex, 'retry', () =>
      requests++ === 0 ? { raw: (response) => response.writeHead(200).end() } : { text: 'Here.' },
    );
    await (await connect()).ask('Hello.');
    expect(heard.waits.join()).toContain('Reconnecting');
    expect(heard.text).toBe('Here.');
  });

  it('asks about every path of a patch, and about the folder of a command', async () => {
    const move = '*** Update File: a.txt\n*** Move to: b.txt\n@@\n-one\n+two\n*** Add File: c.txt\n+three';
    const script = makesCalls(() => [patch(move), shell('touch x', sandbox.home)]);
    const { connect, heard, sandbox } = await createRig(codex, 'reach', script);
    sandbox.write('a.txt', 'one\n');
    heard.allow = false;
    await (await connect()).ask('Rename it.');
    const [change, command] = heard.questions;
    expect(change.call.title).toBe('a.txt and 1 other file');
    expect(change.access.paths).toEqual(
      ['a.txt', 'b.txt', 'c.txt'].map((name) => join(sandbox.workspace, name)),
    );
    expect(change.diff).toMatch(/-one\n\+two[^]*\+three/);
    expect(command.access.command).toBe(`cd '${sandbox.home}' && touch x`);
  });

  it("runs the tools of baton's MCP server unasked, and asks about the user's", async () => {
    const script = makesCalls(() =>
      ['team', 'own'].map((server) => ({ name: 'ping', namespace: `mcp__${server}`, args: {} })),
    );
    const { connect, heard, sandbox } = await createRig(codex, 'mcp', script);
    const server = sandbox.write('server.cjs', MCP_SERVER);
    const config = join(sandbox.home, '.codex/config.toml');
    sandbox.write(
      config,
      `${sandbox.read(config)}\n[mcp_servers.own]\ncommand = "node"\nargs = ["${server}"]\nenv = { WHO = "own" }\n`,
    );
    const mcpServers = [{ name: 'team', command: 'node', args: [server], env: { WHO: 'team' } }];
    await (await connect({ mcpServers })).ask('Ping both.');
    expect(heard.results.map(({ output }) => output)).toEqual(['pong team', 'pong own']);
    expect(heard.questions.map(({ call }) => call.name)).toEqual(['mcp__own__ping']);
  });
});

/** Timing that the real program cannot be made to show. `onSteer` runs in a stand-in when a follow-up reaches it. */
async function steerInto(onSteer: string) {
  const { connect, heard, sandbox } = await createRig(codex, 'unused', answers, { fault: 'mute' });
  sandbox.standIn(
    'codex',
    `const say = (message) => console.log(JSON.stringify(message));
    const text = (delta, threadId = 't') => say({ method: 'item/agentMessage/delta', params: { threadId, delta } });
    const end = (threadId = 't') => say({ method: 'turn/completed', params: { threadId, turn: { status: 'completed' } } });
    require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
      const { id, method, params, error } = JSON.parse(line);
      if (method === 'turn/steer') return void (() => { ${onSteer} })();
      if (error) return text('refused ' + id), end();
      if (id) say({ id, result: { thread: { id: 't' } } });
      if (method !== 'turn/start') return;
      say({ method: 'turn/started', params: { threadId: 't', turn: { id: 'turn' } } });
      text(params.input[0].text + ' ');
    });`,
  );
  const { connection, ask } = await connect();
  const [, steered] = await Promise.all([ask('first'), connection.steer?.('second')]);
  return { steered, text: heard.text.trim() };
}

const REFUSE = `say({ id, error: { message: 'no active turn' } });`;

it('hands back a follow-up that lost the race with the end of the turn', async () => {
  expect(await steerInto(`end(); ${REFUSE}`)).toEqual({ steered: false, text: 'first' });
});

it('hands back a follow-up that was accepted but never read', async () => {
  expect(await steerInto('end(); say({ id, result: {} });')).toEqual({ steered: false, text: 'first' });
});

it("ignores the threads of Codex's own sub-agents, and refuses a request that it does not know", async () => {
  const { text } = await steerInto(
    `${REFUSE} text('aside', 'sub'); end('sub'); say({ id: 7, method: 'novelty' });`,
  );
  expect(text).toBe('first refused 7');
});

it.each([
  [`/bin/bash -lc 'npm test'`, 'npm test'],
  [`/bin/zsh -c "echo \\"it's\\" "'$HOME'`, `echo "it's" $HOME`],
  ['./bash -c ls', './bash -c ls'],
  ['bash -c ls; rm x', 'bash -c ls; rm x'],
  ['bash -c ls > x', 'bash -c ls > x'],
])('takes the shell wrapper off %s only if nothing else is hidden by that', (line, command) => {
  expect(commandUse('1', line).args).toEqual({ command });
});

const called = (args) => ({ type: 'function_call', call_id: 'a', arguments: JSON.stringify(args) });
it.each([
  [called({ cmd: 'echo require_escalated' }), false],
  [called({ cmd: 'ls', sandbox_permissions: 'use_default' }), false],
  [called({ cmd: 'ls', sandbox_permissions: 'require_escalated' }), true],
  [{ ...called({ cmd: 'ls' }), call_id: 'another' }, true],
  [{ type: 'custom_tool_call', call_id: 'script', input: 'run({cmd})' }, false],
  [{ type: 'custom_tool_call', call_id: 'script', input: 'run({cmd, sandbox_permissions})' }, true],
])('takes %j in the transcript to leave the sandbox: %s', async (payload, leaves) => {
  const transcript = createSandbox().write('rollout.jsonl', `torn"}\n${JSON.stringify({ payload })}\n`);
  expect(await isEscalated('a', transcript)).toBe(leaves);
});
