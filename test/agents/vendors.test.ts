import { expect, test } from 'vitest';
import { Catalogue } from '../../src/agents/catalogue.ts';
import { call, inTurn } from '../support/script.ts';
import { family, spawns } from './family.ts';

/** An ACP agent that logs each prompt and echoes it, but gives no sign of one that ends in `mute`. */
const ECHO = `
  const send = (message) => console.log(JSON.stringify({ jsonrpc: '2.0', ...message }));
  require('node:readline').createInterface({ input: process.stdin }).on('line', (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) return process.exit();
    if (method === 'initialize') return send({ id, result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } });
    if (method !== 'session/prompt') return send({ id, result: { sessionId: 'one' } });
    const text = params.prompt[0].text.split('\\n').at(-1);
    require('node:fs').appendFileSync(process.env.HOME + '/prompts', params.prompt[0].text + '\\n');
    if (text === 'mute') return;
    const update = { sessionUpdate: 'agent_message_chunk', content: { type: 'text', text: 'heard ' + text } };
    send({ method: 'session/update', params: { sessionId: 'one', update } });
    send({ id, result: { stopReason: 'end_turn' } });
  });`;

async function withEcho(go) {
  const world = await family({ go });
  const { sandbox, configure } = world;
  sandbox.standIn('parrot', ECHO);
  configure('config.yaml', 'acp_agents:\n  parrot:\n    command: parrot\n');
  const log = sandbox.write(`${sandbox.home}/prompts`, '');
  return { ...world, prompts: () => sandbox.read(log) };
}

/** An agent that the user added is not known to ask, so it is given its leave up front. */
async function giveLeave(parent) {
  const { question } = await parent.seen('question', (event) => event.question.from);
  parent.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'once' } });
}

test('the model is told only of installed agents, and starting one asks first', async () => {
  const { start, requestsOf, prompts } = await withEcho(
    inTurn(spawns({ agent: 'parrot', task: 'hello' }), 'ok'),
  );
  const parent = await start({});
  const { question } = await parent.seen('question');
  expect(requestsOf('go')[0].system).toContain('- parrot:');
  expect(requestsOf('go')[0].system).not.toContain('- hermes:');
  expect(prompts()).toBe('');
  parent.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'once' } });
  await giveLeave(parent);
  await parent.runsEnded();
  expect(parent.results()[0].output).toBe('heard hello\n\n[parrot#1 done]');
});

test('a type may name a vendor, whose rule does not cover a folder outside the workspace', async () => {
  const { start, configure, sandbox } = await withEcho(
    inTurn(spawns({ agent: 'critic', task: 'a' }), spawns({ agent: 'critic', task: 'b', workspace: '..' })),
  );
  configure('agents/critic.md', '---\ndescription: Finds fault\nagent: parrot\n---\n');
  configure(
    'config.yaml',
    sandbox.read(`${sandbox.home}/.config/baton/config.yaml`) +
      'permissions:\n  allow: [agent_spawn(parrot)]\n',
  );
  const parent = await start({});
  await giveLeave(parent);
  await parent.seen('question', ({ question }) => question.title.includes('in ..'));
  expect(parent.all('work').at(-1).work).toMatchObject([{ id: 'critic#1', agent: 'parrot', state: 'done' }]);
});

test('a message that the agent never acknowledged is shown after a restart, and not sent again', async () => {
  const { start, prompts } = await withEcho(
    inTurn(
      spawns({ agent: 'parrot', task: 'mute', background: true }),
      'Waiting.',
      call('agent_message', { handle: 'parrot#1', text: 'again' }),
      'ok',
    ),
  );
  const first = await start();
  await expect.poll(prompts).toContain('mute');
  await first.seen('reply');
  await first.close();
  const parent = await start({ yolo: true, continue: true }, 'carry on');
  await parent.reaches({ 'parrot#1': 'done' });
  expect(parent.results()[0].output).toMatch(/Unconfirmed.*\nmute/);
  expect(prompts().match(/mute|again/g)).toEqual(['mute', 'again']);
});

test.each([
  ['read-only', { readOnly: true }],
  ['denied a tool', { readOnly: false, deniedTools: ['bash'] }],
  ['given a list of tools', { readOnly: false, tools: ['agent_spawn'] }],
])('an agent that is %s cannot start another vendor’s writer', async (_, role) => {
  const vendors = [{ name: 'codex', label: 'Codex', installed: true }];
  const catalogue = new Catalogue([], vendors, { role, workspace: '/w', home: '/h' });
  await expect(catalogue.setUp({ agent: 'codex' })).rejects.toThrow('You cannot start');
});

test("a team member that never takes baton's tools is named to the user, and its answer is its report", async () => {
  const members = [{ name: 'bird', agent: 'parrot', prompt: 'count the seeds' }];
  const opening = inTurn(call('team_create', { name: 'aviary', members }));
  const { start, prompts, requestsOf } = await withEcho((request) =>
    request.messages.length === 1 ? opening(request) : { text: 'ok' },
  );
  const parent = await start({ yolo: true });
  await expect.poll(() => JSON.stringify(requestsOf('go').at(-1)?.messages)).toContain('heard ');
  expect(prompts()).not.toContain('Reminder:');
  expect(JSON.stringify(parent.events)).toContain("did not take baton's tools");
});
