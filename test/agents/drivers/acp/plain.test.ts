import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { drivenAgents } from '../../../../src/agents/drivers/list.ts';
import { locatePaths } from '../../../../src/config/paths.ts';
import { loadSettings } from '../../../../src/config/settings.ts';
import type { DriverTerms } from '../../../../src/protocol/driver.ts';
import { createSandbox } from '../../../support/sandbox.ts';
import { createRig } from '../contract/rig.ts';
import { answers } from '../contract/scripts.ts';
import { overhear } from '../overhear.ts';

const AGENT = join(import.meta.dirname, 'scripted-agent.mjs');
const ALL_KINDS = ['allow_always', 'allow_once', 'reject_always', 'reject_once'];

async function start(terms: Partial<DriverTerms> = {}, name = 'mine') {
  const agents = drivenAgents(new Map([['mine', { command: 'mine', args: [] }]]));
  const driver = await agents.find((agent) => agent.name === name)!.load();
  const unused = () => ({ name: '', args: {} });
  const subject = { command: name, driver, shell: unused, write: unused, asks: false };
  const { connect, heard, sandbox, listener } = await createRig(subject, 'none', answers, { fault: 'mute' });
  const more = overhear(listener);
  const { ask, connection } = await connect({ command: process.execPath, args: [AGENT], ...terms });
  return { heard, more, connection, sandbox, play: (...steps: object[]) => ask(JSON.stringify(steps)) };
}

const called = (toolCallId: string, fields: object) => ({
  update: { sessionUpdate: 'tool_call', toolCallId, ...fields },
});

describe('an ACP agent that baton cannot configure', () => {
  it.each(['mine', 'hermes'])('is refused read-only work: %s', async (name) => {
    await expect(start({ readOnly: true }, name)).rejects.toThrow('cannot keep');
  });

  it('has a question under an id of its own judged by its command, and not shown as a call', async () => {
    const { play, heard } = await start();
    const rawInput = { command: 'rm -r build', description: 'recursive delete' };
    const toolCall = {
      toolCallId: 'perm-check-1',
      kind: 'execute',
      title: 'recursive delete: rm -r build',
      rawInput,
    };
    await play({ toolCall, kinds: ALL_KINDS });
    expect(heard.questions).toMatchObject([{ call: { name: 'bash' }, access: { command: 'rm -r build' } }]);
    expect(heard.text).toBe('allow_once');
    expect(heard.calls).toEqual([]);
  });

  it('has its commands and progress passed on, and is given no images unless it asks for them', async () => {
    const { play, more, connection } = await start();
    const availableCommands = [{ name: 'web', description: 'Search', input: { hint: 'query' } }];
    const content = [{ type: 'content', content: { type: 'text', text: 'half' } }];
    await play(
      { update: { sessionUpdate: 'available_commands_update', availableCommands } },
      called('a', { kind: 'execute', status: 'in_progress' }),
      called('a', { sessionUpdate: 'tool_call_update', content }),
    );
    expect(more.commands).toEqual([{ name: 'web', summary: 'Search', argument: '[query]' }]);
    expect(more.progress).toEqual(['half']);
    expect(connection.takesImages).toBe(false);
  });

  it('has a refused call shown, though it never announced it', async () => {
    const { play, heard } = await start();
    heard.allow = false;
    await play({
      toolCall: { toolCallId: 'a', kind: 'execute', rawInput: { command: 'rm -r build' } },
      kinds: ALL_KINDS,
    });
    expect(heard.results).toMatchObject([{ status: 'denied', title: 'rm -r build' }]);
  });

  it.each([true, false])('is never given a standing answer (allowed: %s)', async (allow) => {
    const { play, heard } = await start();
    heard.allow = allow;
    await play({ toolCall: { toolCallId: 'a' }, kinds: ['allow_always', 'reject_always'] });
    expect(heard.text).toBe('cancelled');
  });

  it('asks about every path of a change, and takes an unnamed file for any file', async () => {
    const { play, heard, sandbox } = await start();
    const locations = [{ path: 'a.txt' }, { path: '../b.txt' }];
    await play(
      { toolCall: { toolCallId: 'a', kind: 'move', locations }, kinds: ALL_KINDS },
      { toolCall: { toolCallId: 'b', kind: 'edit' }, kinds: ALL_KINDS },
    );
    expect(heard.questions.map(({ access }) => access)).toEqual([
      { effect: 'write', paths: locations.map(({ path }) => join(sandbox.workspace, path)) },
      { effect: 'execute' },
    ]);
  });

  it("counts a new file's lines as baton's own tools do", async () => {
    const { heard, play } = await start();
    const content = [{ type: 'diff', path: 'note.txt', oldText: null, newText: 'one\n' }];
    await play(called('a', { kind: 'edit', status: 'completed', content }));
    expect(heard.results).toMatchObject([{ status: 'ok', title: 'note.txt · +1' }]);
  });

  it('gets titles that mean something, and has no call left running', async () => {
    const { play, heard } = await start();
    await play(
      called('a', { title: 'Unknown', kind: 'think' }),
      called('b', { title: '{"query":"tax"}', rawInput: { query: 'tax' } }),
      called('c', { title: 'Open the\nbrowser', status: 'completed' }),
    );
    expect(heard.calls.map(({ title }) => title)).toEqual(['think', 'tax', 'Open the↵browser']);
    expect(heard.results.map(({ status }) => status)).toEqual(['ok', 'interrupted', 'interrupted']);
  });

  it('shows thoughts and plans', async () => {
    const { play, heard } = await start();
    const entries = [
      { content: 'Read', status: 'completed' },
      { content: 'Fix', status: 'pending' },
    ];
    await play(
      { update: { sessionUpdate: 'agent_thought_chunk', content: { type: 'text', text: 'Hmm.' } } },
      { update: { sessionUpdate: 'plan', entries } },
    );
    expect(heard.reasoning).toBe('Hmm.');
    expect(heard.calls).toMatchObject([{ name: 'todo_write', title: '1/2 done' }]);
  });

  it.each([
    ['max_tokens', 'output limit'],
    ['max_turn_requests', 'limit of steps'],
    ['refusal', 'declined'],
    ['cancelled', 'cancelled'],
  ])('fails a turn that ends with %s', async (stopReason, reason) => {
    const { play } = await start();
    await expect(play({ stopReason })).rejects.toThrow(reason);
  });

  it('has what baton does not know skipped, with nothing on the terminal', async () => {
    const logged = vi.spyOn(console, 'error');
    onTestFinished(() => logged.mockRestore());
    const { play, heard } = await start();
    await play(
      { update: { sessionUpdate: 'novelty' } },
      { update: { sessionUpdate: 'tool_call' } },
      { raw: { id: 99, result: {} } },
      { raw: {} },
      { update: { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'Still here.' } } },
    );
    expect(heard.text).toBe('Still here.');
    expect(logged).not.toHaveBeenCalled();
  });

  it('says how to log in', async () => {
    await expect(start({ args: [AGENT, 'logged-out'] })).rejects.toThrow(
      /Authentication required\nRun `mine`/,
    );
  });

  it('is given the model, and its refusal of one is explained', async () => {
    await start({ model: 'small' });
    await expect(start({ model: 'huge' })).rejects.toThrow('mine: No such model.');
  });

  it('starts afresh, and says so, if it cannot load sessions', async () => {
    const { heard } = await start({ resume: 'earlier' });
    expect(heard.warnings.join()).toContain('did not keep the earlier conversation');
  });
});

describe('acp_agents', () => {
  function project(name: string, trusted: boolean) {
    const { env, workspace, write } = createSandbox();
    write(
      join(workspace, '.baton/config.yaml'),
      `acp_agents:\n  ${name}:\n    command: goose\n    args: [acp]\n`,
    );
    return loadSettings({ flags: {}, env, paths: locatePaths(env), workspace, trusted });
  }

  it("counts in a project's settings only once it is trusted", async () => {
    expect((await project('goose', false)).acpAgents.size).toBe(0);
    expect((await project('goose', true)).acpAgents.get('goose')).toEqual({
      command: 'goose',
      args: ['acp'],
    });
  });

  it.each(['gemini', 'My#Agent'])('refuses the name %s', async (name) => {
    await expect(project(name, true)).rejects.toThrow('other than baton, claude');
  });
});
