import { expect, test } from 'vitest';
import { DRIVEN_AGENTS } from '../../../src/agents/drivers/list.ts';
import { fakeAgent } from '../../engine/vendor/fake-agent.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { openSession } from '../../support/session.ts';
import { connectTo } from './client.ts';

/** The main agent is another vendor's, with no model of baton's. Its first turn lasts until `endTurn`. */
async function led() {
  const end = Promise.withResolvers<void>();
  let listener;
  const lead = fakeAgent((turn) => ((listener = turn.listener), turn.taken(), end.promise), { name: 'boss' });
  const session = await openSession(createSandbox(), { agent: 'boss', yolo: true });
  session.say('go');
  await expect.poll(() => lead.turns).toHaveLength(1);
  const { client, call } = await connectTo(lead.terms[0].mcpServers[0]);
  const mcp = {
    client,
    call(name: string, args = {}) {
      listener.callStart({ id: name, name: `batonlink_${name}`, args, title: '' });
      return call(name, args);
    },
  };
  return { lead, session, mcp, endTurn: end.resolve };
}

function helper(name = 'aide', release?: Promise<void>) {
  return fakeAgent(
    async ({ taken, listener }) => {
      taken();
      await release;
      listener.delta('text', 'The cache is stale.');
    },
    { name },
  );
}

test('the main agent has every tool from the start, and is told whom it can start', async () => {
  helper();
  const { mcp, lead } = await led();
  const { tools } = await mcp.client.listTools();
  expect(tools.map(({ name }) => name)).toEqual(
    expect.arrayContaining([
      'session_recall',
      'memory_save',
      'agent_wait',
      'team_create',
      'team_task_create',
      'team_delete',
    ]),
  );
  expect(tools.find(({ name }) => name === 'agent_spawn').description).toContain('- aide:');
  expect(lead.terms[0].mcpServers[0].timeoutMs).toBeGreaterThan(86_400_000);
  expect((await mcp.call('agent_list')).text).toBe('You have no sub-agents.');
  expect((await mcp.call('team_status')).text).toContain('team_create starts one');
});

test('it gets a sub-agent’s answer, and the sub-agent gets no bridged tools', async () => {
  const aide = helper();
  const { mcp } = await led();
  expect((await mcp.call('agent_spawn', { agent: 'aide', task: 'Look.' })).text).toContain('cache is stale');
  expect(aide.terms[0].mcpServers).toEqual([]);
});

test('its run parks while a member works, and a pi member’s final answer wakes it as a report', async () => {
  const release = Promise.withResolvers<void>();
  const aide = helper('pi', release.promise);
  DRIVEN_AGENTS[0].takesMcpServers = false;
  const { mcp, lead, session, endTurn } = await led();
  await mcp.call('team_create', { name: 'crew', members: [{ name: 'ann', agent: 'pi', prompt: 'Look.' }] });
  endTurn();
  await expect.poll(() => session.status().state).toBe('parked');
  release.resolve();
  await session.seen('run-end');
  expect(lead.turns.slice(1)).toEqual([expect.stringMatching(/from="ann"[^<]*The cache is stale/)]);
  expect(aide.turns).toHaveLength(1);
});

test.each([
  ['agent_spawn', { task: 'Look.' }],
  ['team_create', { name: 'crew', members: [{ name: 'ann', prompt: 'Look.' }] }],
])('with no model of baton’s, %s names the agents that can run', async (name, args) => {
  helper();
  const { mcp, session } = await led();
  expect(await mcp.call(name, args)).toEqual({
    text: expect.stringMatching(/none is set\. Set agent to one of boss, aide/),
    isError: true,
  });
  expect(session.all('work').flatMap(({ work }) => work)).toEqual([]);
});
