import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { permitsServer } from '../../../src/agents/role.ts';
import { locatePaths } from '../../../src/config/paths.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { call, firstText, inTurn, lastText } from '../../support/script.ts';
import { openSession } from '../../support/session.ts';
import { SAMPLE } from './sample.ts';

function project(settings = '') {
  const sandbox = createSandbox();
  const mcpServers = { shop: SAMPLE, broken: { command: 'no-such-server' } };
  writeFileSync(join(sandbox.workspace, '.mcp.json'), JSON.stringify({ mcpServers }));
  const { configDir, configFile } = locatePaths(sandbox.env);
  mkdirSync(configDir, { recursive: true });
  writeFileSync(configFile, settings);
  return sandbox;
}

test('starts a project’s servers when trust is given, and asks despite a read-only hint', async () => {
  const sandbox = project();
  await sandbox.useModel(inTurn(call('mcp__shop__echo', { query: 'shoes' }), 'done'));
  const session = await openSession(sandbox);
  await expect.poll(() => JSON.stringify(session.events)).toMatch(/Ignored .*\.mcp\.json/);
  session.slash('trust');
  const { question } = (await session.seen('question'))!;
  expect(question.body).toContain('MCP servers in .mcp.json: shop, broken');
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'yes' } });
  await expect.poll(() => JSON.stringify(session.events)).toContain('MCP server broken failed');
  session.say('go');
  const asked = await session.seen('question', (event) => event.question.id !== question.id);
  expect(asked?.question).toMatchObject({
    title: 'Call echo on the MCP server shop? No rule allows it yet.',
    body: 'query: shoes',
  });
});

test.each(['mcp__shop', 'mcp__shop__*'])('%s allows a server, and a deny rule beats it', async (rule) => {
  const sandbox = project(`permissions: {allow: ["${rule}"], deny: [mcp__shop__pid]}`);
  const model = await sandbox.useModel(inTurn(call('mcp__shop__weather'), call('mcp__shop__pid'), 'done'));
  const session = await openSession(sandbox, { trust: true });
  session.say('go');
  await session.runsEnded();
  expect(model.requests.slice(1).map(lastText)).toEqual([
    '{"degrees":3}',
    expect.stringContaining('forbids'),
  ]);
});

test('a sub-agent has the tools from its first request', async () => {
  const sandbox = project();
  const model = await sandbox.useModel((request) =>
    firstText(request) === 'go' && request.messages.length === 1
      ? call('agent_spawn', { task: 'look' })
      : { text: 'done' },
  );
  await sandbox.run(['run', '--trust', '--yolo', 'go']);
  const first = model.requests.find((request) => firstText(request).includes('look'));
  expect(JSON.stringify(first?.raw.tools)).toContain('mcp__shop__echo');
});

test.each([
  [{ readOnly: true }, false],
  [{ tools: ['read'] }, false],
  [{ tools: ['mcp__shop__echo'] }, true],
  [{ tools: ['mcp__shop__*'] }, true],
  [{ deniedTools: ['mcp__shop'] }, false],
  [{ deniedTools: ['mcp__shop__echo'] }, true],
])('whether the role %j starts a server', (role, starts) => {
  expect(permitsServer({ readOnly: false, ...role }, 'mcp__shop')).toBe(starts);
});

test('baton mcp adds, tests and removes a server, and keeps the rest of the settings', async () => {
  const sandbox = project('# mine\napproval: edits\n');
  const mcp = (...args: string[]) => sandbox.run(['mcp', ...args]);
  const settings = () => readFileSync(locatePaths(sandbox.env).configFile, 'utf8');
  await mcp('add', 'own', '-e', 'A=1', 'B=true', '--', SAMPLE.command, ...SAMPLE.args);
  expect(settings()).toMatch(/# mine[^]*B: true/);
  expect((await mcp('test', 'own')).stdout).toContain('✓ own · 11 tools');
  expect((await mcp('add', 'own', 'x')).exitCode).toBe(2);
  expect((await mcp('test', 'broken', '--trust')).exitCode).toBe(1);
  await mcp('remove', 'own');
  expect(settings()).not.toContain('own');
});
