import { join } from 'node:path';
import { expect, it, vi } from 'vitest';
import { DRIVEN_AGENTS } from '../../../src/agents/drivers/list.ts';
import type { ModelRequest } from '../../support/model-server.ts';
import { asksAlways } from './asks-always.ts';
import { createRig, REAL, type Subject } from './contract/rig.ts';
import { answers, makesCalls } from './contract/scripts.ts';
import { driverContract } from './contract/suite.ts';
import { CLAUDE_SUBSCRIBER } from '../../support/usage-limit.ts';
import { followsSubscription } from './subscription.ts';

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
  followsSubscription({ ...claude, env: { ...claude.env, ...CLAUDE_SUBSCRIBER } }, 'Claude Code');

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

  it('puts its questions to the user', async () => {
    const options = ['Red', 'Blue', 'Green'].map((label) => ({ label, description: label }));
    const questions = [{ question: 'Which colours?', header: 'Colours', multiSelect: true, options }];
    const script = makesCalls(() => [{ name: 'AskUserQuestion', args: { questions } }]);
    const { connect, heard, listener } = await createRig(claude, 'dialogs', script);
    const picks = ['2', '0', 'done'];
    listener.ask = async () => ({ type: 'choice', id: picks.shift()! });
    await (await connect()).ask('Paint it.');
    expect(heard.results).toMatchObject([{ status: 'ok', output: expect.stringContaining('Green, Red') }]);
  });

  it('drafts a plan in its own file, and goes on with the plan as the user edited it', async () => {
    let file_path = '';
    const calls = makesCalls(() => [
      claude.write(file_path, 'Round once.'),
      { name: 'ExitPlanMode', args: {} },
    ]);
    const { connect, heard, listener } = await createRig(claude, 'plan', (request) => {
      file_path ||= /\/[\w/.-]*plans\/[\w-]+\.md/.exec(JSON.stringify(request.raw))?.[0] ?? '';
      return calls(request);
    });
    const { ask, connection } = await connect({ approval: 'plan' });
    listener.plan = async (text) => {
      await connection.setMode!('edits');
      return { allowed: true, plan: `${text} In cents.` };
    };
    await ask('Plan it.');
    expect(heard.questions).toEqual([]);
    expect(heard.results.map(({ status }) => status)).toEqual(['ok', 'ok']);
    expect(heard.calls[1]).toMatchObject({ name: 'present_plan', title: 'Round once.' });
    if (REAL) expect(heard.results[1].output).toContain('Round once. In cents.');
  });

  it('takes an image and a new model in one process, and compacts', async () => {
    const base64 =
      'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
    const { connect, heard } = await createRig(claude, 'image', ({ raw }) => ({
      text: `${raw.model} ${JSON.stringify(raw.messages).includes('"type":"image"') ? 'sees' : 'misses'} it.`,
    }));
    const { ask, connection } = await connect();
    await connection.setModel!('haiku');
    await connection.turn('Look.', () => {}, new AbortController().signal, [
      { mediaType: 'image/png', base64 },
    ]);
    await ask('/compact');
    expect(heard.text).toMatch(/haiku\S* sees it\.Compacted the conversation\.$/);
  });

  it('reports a background command, and the turn that its end starts', async () => {
    const args = { command: 'sleep 3', run_in_background: true };
    const { connect, heard, listener } = await createRig(
      claude,
      'background',
      makesCalls(() => [{ name: 'Bash', args }]),
    );
    const states = new Set();
    listener.callProgress = undefined;
    listener.work = ({ state }) => states.add(state);
    const woke = new Promise((resolve) => (listener.woke = resolve));
    const { ask, connection } = await connect();
    await ask('Wait.');
    expect(await woke).toMatch(/ · done$/);
    expect(heard.text).toBe('Done.');
    await connection.follow!(new AbortController().signal);
    expect(heard.text).toBe('Done.Done.');
    expect([...states]).toEqual(['running', 'done']);
  });

  // How often the output is asked for depends on the clock, which a recording cannot follow.
  it.runIf(REAL && process.env.REAL_AGENTS !== 'record')(
    'shows progress, then backgrounds and stops a command',
    async () => {
      const script = makesCalls(() => [claude.shell('echo started; sleep 60')]);
      const { connect, listener } = await createRig(claude, 'progress', script);
      const work = vi.fn();
      listener.work = work;
      const tail = new Promise((resolve) => (listener.callProgress = (_, text) => resolve(text)));
      const { ask, connection } = await connect();
      const turn = ask('Run it.');
      expect(await tail).toBe('started\n');
      await connection.background!();
      await turn;
      await connection.stopWork!(work.mock.lastCall![0].id);
      await vi.waitFor(() => expect(work.mock.lastCall![0].state).toBe('stopped'), 5000);
    },
  );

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
    expect(heard.text).toMatch(/^(Done\.)+$/);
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
