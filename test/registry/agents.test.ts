import { expect, onTestFinished, test } from 'vitest';
import { DRIVEN_AGENTS, drivenAgents } from '../../src/agents/drivers/list.ts';
import { locatePaths } from '../../src/config/paths.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { AGENTS, parseAgentName } from '../../src/registry/agents.ts';
import { planSessionTakeover } from '../../src/session/takeover/plan.ts';
import { createSandbox } from '../support/sandbox.ts';

const session = { agent: 'demo', id: 'a1', workspace: '/shop', title: 'Fix', updatedAt: 0, resumable: true };

function listDemo(parts) {
  const agents = AGENTS as unknown[];
  agents.push({ name: 'demo', label: 'Demo', command: 'demo', install: 'make', ...parts });
  onTestFinished(() => void agents.pop());
}

test('an agent with only a reader cannot be resumed, but its sessions can be handed off', () => {
  listDemo({ reader: async () => ({ list: () => [] }) });
  const plan = (more) => planSessionTakeover({ agent: 'demo', id: 'a1', ...more }, [session], '/');
  expect(plan({})).toEqual({ type: 'not-resumable', message: expect.stringContaining('interface of Demo') });
  expect(plan({ with: 'baton' })).toMatchObject({ agent: 'baton', mode: 'hand-off' });
});

test('an agent with only a launcher has no history, but can be handed a session', () => {
  listDemo({ launcher: { resumeArgs: (id) => [id], handOff: async () => {} } });
  expect(parseAgentName('demo')).toBeUndefined();
  const request = { agent: 'pi', id: 'a1', with: 'demo' };
  const plan = planSessionTakeover(request, [{ ...session, agent: 'pi' }], '/');
  expect(plan).toMatchObject({ agent: 'demo', mode: 'hand-off' });
});

test.each(['copilot', 'qwen', 'kilo', 'cline', 'crush', 'vibe', 'aider', 'cursor', 'goose', 'demo'])(
  'an acp_agents entry called %s is accepted, and is the only driver of that name',
  async (name) => {
    listDemo({});
    DRIVEN_AGENTS.push({ ...DRIVEN_AGENTS[0], name: 'demo' });
    onTestFinished(() => void DRIVEN_AGENTS.pop());
    const { env, workspace, write } = createSandbox();
    write(`${workspace}/.baton/config.yaml`, `acp_agents:\n  ${name}:\n    command: mine\n`);
    const settings = await loadSettings({
      flags: {},
      env,
      paths: locatePaths(env),
      workspace,
      trusted: true,
    });
    const drivers = drivenAgents(settings.acpAgents).filter((agent) => agent.name === name);
    expect(drivers).toMatchObject([{ command: 'mine', asks: false }]);
  },
);
