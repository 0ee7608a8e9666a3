import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { locatePaths } from '../../../src/config/paths.ts';
import { describeServer } from '../../../src/extensions/mcp/command.ts';
import { ignoredFields, launchOf, loadMcpServers } from '../../../src/extensions/mcp/load.ts';
import { McpServer } from '../../../src/extensions/mcp/server.ts';
import { createSandbox } from '../../support/sandbox.ts';
import { createWorkspace } from '../../support/tools.ts';
import { SAMPLE } from './sample.ts';

test('a server that Claude Code lists too starts once, and a project’s beats the user’s', async () => {
  const { env, workspace } = createSandbox();
  const paths = locatePaths(env);
  const url = 'https://example.com/mcp';
  const own = { docs: { url }, one: { command: 'x' }, two: { command: 'x' }, shop: { command: 'mine' } };
  const claude = {
    manual: { type: 'http', url: `${url}/` },
    work: { type: 'http', url, headers: { Authorization: 'Bearer other' } },
    three: { type: 'stdio', command: 'x', args: [], env: {} },
    docs: { command: 'weaker' },
  };
  mkdirSync(paths.configDir, { recursive: true });
  writeFileSync(paths.configFile, JSON.stringify({ claude_setup: true, mcp_servers: own }));
  writeFileSync(join(paths.home, '.claude.json'), JSON.stringify({ mcpServers: claude }));
  writeFileSync(
    join(workspace, '.mcp.json'),
    JSON.stringify({ mcpServers: { shop: { command: 'theirs' } } }),
  );
  const { entries } = await loadMcpServers({ env, paths, workspace, trusted: true });
  expect(Object.fromEntries(entries.map(({ name, written }) => [name, written]))).toEqual({
    ...own,
    shop: { command: 'theirs' },
    work: claude.work,
  });
});

test.each([
  [true, 'local'],
  [false, 'project'],
])('with claude_setup %s, the %s server of a name wins', async (agreed, winner) => {
  const { env, workspace } = createSandbox();
  const paths = locatePaths(env);
  const scope = (command) => ({ mcpServers: { shop: { command } } });
  mkdirSync(paths.configDir, { recursive: true });
  writeFileSync(paths.configFile, JSON.stringify({ claude_setup: agreed }));
  writeFileSync(
    join(paths.home, '.claude.json'),
    JSON.stringify({ ...scope('user'), projects: { [workspace]: scope('local') } }),
  );
  writeFileSync(join(workspace, '.mcp.json'), JSON.stringify(scope('project')));
  const { entries } = await loadMcpServers({ env, paths, workspace, trusted: true });
  expect(entries.map(({ written }) => written)).toEqual([{ command: winner }]);
});

test('fills in a plugin’s folders, and makes the one for its data', async () => {
  const root = createWorkspace();
  const plugin = { name: 'p', root, data: join(root, 'data') };
  const written = {
    ...SAMPLE,
    cwd: '${CLAUDE_PLUGIN_ROOT}',
    env: { DB: '${CLAUDE_PLUGIN_DATA}/db' },
    alwaysLoad: true,
  };
  const entry = { name: 's', source: 'plugin p', written, plugin };
  expect(launchOf(entry, '/work', {})).toMatchObject({
    cwd: root,
    env: { DB: `${root}/data/db`, CLAUDE_PLUGIN_ROOT: root, CLAUDE_PROJECT_DIR: '/work' },
  });
  const server = new McpServer(entry, { cwd: createWorkspace(), env: {}, keys: [] });
  onTestFinished(() => server.close());
  await server.settled;
  expect(existsSync(plugin.data)).toBe(true);
  expect(describeServer(server)).toMatch(/tools\n.*no use for its alwaysLoad/);
});

test('names the fields that have no effect', () => {
  const written = { type: 'sse', url: 'x', env: {}, headersHelper: 'y', oauth: { clientId: 'c', xaa: true } };
  expect(ignoredFields({ name: 's', source: '', written })).toEqual(['env', 'headersHelper', 'oauth.xaa']);
});
