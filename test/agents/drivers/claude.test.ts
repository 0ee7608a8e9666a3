import { join } from 'node:path';
import { expect, it } from 'vitest';
import { DRIVEN_AGENTS } from '../../../src/agents/drivers/list.ts';
import type { ModelRequest } from '../../support/model-server.ts';
import { asksAlways } from './asks-always.ts';
import { createRig, type Subject } from './contract/rig.ts';
import { answers, makesCalls } from './contract/scripts.ts';
import { driverContract } from './contract/suite.ts';

const claude: Subject = {
  command: 'claude',
  driver: await DRIVEN_AGENTS.find(({ name }) => name === 'claude')!.load(),
  env: { CLAUDE_CODE_MAX_RETRIES: '3' },
  shell: (command) => ({ name: 'Bash', args: { command } }),
  write: (file_path, content) => ({ name: 'Write', args: { file_path, content } }),
  asks: true,
};

const PING_SERVER = `require('readline').createInterface({ input: process.stdin }).on('line', (line) => {
  const { id, method, params } = JSON.parse(line);
  const result = {
    initialize: { protocolVersion: params?.protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'team', version: '1' } },
    'tools/list': { tools: [{ name: 'ping', inputSchema: { type: 'object' } }] },
    'tools/call': { content: [{ type: 'text', text: process.env.ANSWER }] },
  }[method] ?? {};
  if (id !== undefined) console.log(JSON.stringify({ jsonrpc: '2.0', id, result }));
});`;

driverContract(claude, () => {
  asksAlways(claude, {
    read: (file_path) => ({ name: 'Read', args: { file_path } }),
    edit: (file_path, old_string, new_string) => ({
      name: 'Edit',
      args: { file_path, old_string, new_string },
    }),
  });

  it("asks even where Claude's own settings allow the call", async () => {
    const script = makesCalls(() => [claude.shell('touch note.txt')]);
    const { connect, heard, sandbox } = await createRig(claude, 'loose-settings', script);
    const permissions = { defaultMode: 'acceptEdits', allow: ['Bash'] };
    sandbox.write(join(sandbox.home, '.claude/settings.json'), JSON.stringify({ permissions }));
    heard.allow = false;
    await (await connect()).ask('Leave a note.');
    expect(heard.results).toMatchObject([{ status: 'denied' }]);
  });

  it('says how to log in when it has no credentials at all', async () => {
    const { connect, heard } = await createRig(
      { ...claude, env: { ANTHROPIC_API_KEY: '' } },
      'no-login',
      answers,
    );
    await expect((await connect()).ask('Hello.')).rejects.toThrow(/Not logged in[^]*run `claude`/);
    expect(heard.text).toBe('');
  });

  it('uses the model that it is given', async () => {
    const script = ({ raw }: ModelRequest) => ({ text: String(raw.model) });
    const { connect, heard } = await createRig(claude, 'model', script);
    await (await connect({ model: 'haiku' })).ask('Who are you?');
    expect(heard.text).toContain('haiku');
  });

  it('does not wait on a question or on plan mode', async () => {
    const script = makesCalls(() => ['AskUserQuestion', 'EnterPlanMode'].map((name) => ({ name, args: {} })));
    const { connect, heard } = await createRig(claude, 'dialogs', script);
    await (await connect()).ask('Plan it.');
    expect(heard.results.map(({ status }) => status)).toEqual(['error', 'error']);
    expect(heard.text).toBe('Done.');
  });

  it("asks for a sub-agent's calls, and leaves out its words", async () => {
    const { connect, heard } = await createRig(claude, 'sub-agent', ({ messages }) => {
      const lead = messages[0].text.includes('Delegate.');
      if (messages.some(({ role }) => role === 'tool')) return { text: lead ? 'Done.' : 'A private report.' };
      const args = { description: 'Leave a note', prompt: 'Touch it.', subagent_type: 'general-purpose' };
      return { calls: [lead ? { name: 'Agent', args } : claude.shell('touch note.txt')] };
    });
    await (await connect()).ask('Delegate.');
    expect(heard.calls.map(({ title }) => title)).toEqual(['Leave a note', 'touch note.txt']);
    expect(heard.questions).toMatchObject([{ access: { command: 'touch note.txt' } }]);
    expect(heard.results.map(({ status }) => status)).toEqual(['ok', 'ok']);
    expect(heard.text).toBe('Done.');
  });

  it("runs the tools of baton's MCP servers without asking", async () => {
    const script = makesCalls(() => [{ name: 'mcp__team__ping', args: {} }]);
    const { connect, heard, sandbox } = await createRig(claude, 'mcp', script);
    const server = sandbox.write(join(sandbox.root, 'server.cjs'), PING_SERVER);
    const mcpServers = [{ name: 'team', command: 'node', args: [server], env: { ANSWER: 'pong' } }];
    await (await connect({ mcpServers, readOnly: true })).ask('Ping.');
    expect(heard.results).toMatchObject([{ status: 'ok', output: 'pong' }]);
    expect(heard.questions).toEqual([]);
  });
});
