import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readClaudeSetup } from '../../src/config/imported/claude-settings.ts';
import { allowedBy, loadSettings } from '../../src/config/settings.ts';
import { loadMcpServers } from '../../src/extensions/mcp/load.ts';
import { examine } from '../../src/permissions/examine.ts';
import { Policy } from '../../src/permissions/policy.ts';
import { folders } from './folders.ts';

const USER = '.claude/settings.json';
const PROJECT = 'repo/app/.claude/settings.json';
const YES = { 'user/config.yaml': 'claude_setup: true' };
const hook = (command) => ({ Stop: [{ hooks: [{ type: 'command', command }] }] });

async function load(files, trusted = false) {
  const texts = Object.entries(files).map(([name, value]) => [
    name,
    typeof value === 'string' ? value : JSON.stringify(value),
  ]);
  const place = folders(Object.fromEntries(texts));
  const sources = { ...place, env: {}, flags: {}, trusted };
  const settings = await loadSettings(sources);
  const { workspace, root } = place;
  const policy = (mode) =>
    new Policy({ mode, rules: settings.permissions, folders: { workspace, home: root, own: [] } });
  const decide = async (tool, access, mode = 'auto') =>
    policy(mode).decide(await examine(tool, access, { workspace, env: {}, trusted })).type;
  const read = (path) => decide('read', { effect: 'read', paths: [join(workspace, path)] });
  return { ...place, sources, settings, policy, decide, read };
}

// As Claude Code 2.1.358 decides them.
test.each([
  [PROJECT, './.env', ['.env', 'sub/.env'], ['.envrc']],
  [PROJECT, 'secrets/**', ['secrets/a', 'sub/secrets/a'], ['secrets.ts']],
  [PROJECT, './priv/**', ['priv/a', 'sub/priv/a'], []],
  [PROJECT, '/top/**', ['top/a'], ['sub/top/a']],
  [PROJECT, 'x/y/**', ['x/y/a'], ['sub/x/y/a']],
  [PROJECT, '*.key', ['UP.KEY'], []],
  [USER, '/u/**', ['../../.claude/u/a'], ['u/a']],
  [USER, '~/.ssh/**', ['../../.ssh/id'], ['.ssh/id']],
  [USER, '//**/.token', ['../../.token'], []],
  ['repo/.claude/settings.local.json', '/data/**', ['data/a', '../data/a'], []],
])('in %s, Read(%s) denies with no yes and no trust', async (file, pattern, denied, open) => {
  const { read } = await load({ [file]: { permissions: { deny: [`Read(${pattern})`] } } });
  for (const path of denied) expect(await read(path), path).toBe('deny');
  for (const path of open) expect(await read(path), path).toBe('allow');
});

test.each([
  ['Bash(git push *)', 'bash', { effect: 'execute', command: 'ls && git push' }],
  ['Bash(git push:*)', 'bash', { effect: 'execute', command: 'git push origin' }],
  ['Bash(echo a && echo b)', 'bash', { effect: 'execute', command: 'echo a && echo b' }],
  ['WebFetch(domain:*.example.com)', 'web_fetch', { effect: 'execute', host: 'a.example.com' }],
  ['Web*', 'web_fetch', { effect: 'execute', host: 'example.com' }],
  ['*', 'mcp__db__drop', { effect: 'execute' }],
  ['mcp__db__drop_*', 'mcp__db__drop_table', { effect: 'execute' }],
  ['mcp__my_db', 'mcp__my_db-0123abcd__drop', { effect: 'execute' }],
  ['Task(Explore)', 'agent_spawn', { effect: 'internal', subject: 'explore' }],
  ['Skill(ship *)', 'load_skill', { effect: 'internal', subject: 'ship' }],
])('%s denies, or asks even in auto mode', async (rule, tool, access) => {
  for (const kind of ['deny', 'ask']) {
    const { decide, settings } = await load({ [USER]: { permissions: { [kind]: [rule] } } });
    expect(await decide(tool, access)).toBe(kind);
    expect(await decide('todo_list', { effect: 'internal' })).toBe('allow');
    expect(settings.warnings).toEqual([]);
  }
});

test("baton's own ask rules beat an allow rule, need no trust, and keep a file out of searches", async () => {
  const { decide, policy, workspace } = await load({
    'user/config.yaml': 'permissions: {allow: [bash]}',
    'repo/.baton/config.yaml': 'permissions: {ask: ["bash(npm publish:*)", read(.env)]}',
  });
  expect(await decide('bash', { effect: 'execute', command: 'npm test' }, 'prompt')).toBe('allow');
  expect(await decide('bash', { effect: 'execute', command: 'npm publish' }, 'prompt')).toBe('ask');
  const file = join(workspace, '.env');
  expect(policy('auto').hides(file, [{ named: workspace, real: workspace }])).toBe(true);
  expect(policy('auto').hides(file, [{ named: file, real: file }])).toBe(false);
});

test('what cannot be read is named without being quoted, and the rest holds', async () => {
  const { settings, read } = await load({
    [USER]: { permissions: { deny: ['Read(', 7, 'Agent(model:opus)', 'PowerShell', 'Read(.env)'] } },
    [PROJECT]: '{"env": {"KEY": SECRET}}',
    '.claude.json': '{"primaryApiKey": SECRET',
    '.codex/config.toml': '[mcp_servers.a]\nkey = SECRET',
  });
  expect(settings.warnings).toEqual([
    expect.stringMatching(/app\/.claude\/settings.json is not a valid JSON.*deny rules/),
    expect.stringContaining('deny rule Read( in'),
    expect.stringContaining('deny rule 7 in'),
    expect.stringContaining('deny rule Agent(model:opus) in'),
    expect.stringContaining('.claude.json is not a valid JSON'),
    expect.stringContaining('config.toml:2 is not valid TOML'),
  ]);
  expect(settings.warnings.join()).not.toContain('SECRET');
  expect(await read('.env')).toBe('deny');
});

test.each([
  [{}, true, []],
  [{ 'user/config.yaml': 'claude_setup: false' }, true, []],
  [{ 'repo/.baton/config.yaml': 'claude_setup: true' }, false, []],
  [YES, false, ['user']],
  [YES, true, ['project', 'user']],
])('allow rules and hooks with %j and trust %s', async (config, trusted, names) => {
  const file = (name) => ({ permissions: { allow: [`Bash(${name})`] }, hooks: hook(name) });
  const { settings } = await load({ ...config, [USER]: file('user'), [PROJECT]: file('project') }, trusted);
  expect(settings.permissions.allow).toEqual(names.map((name) => `Bash(${name})`));
  expect(settings.layers.filter((layer) => layer.config.hooks)).toMatchObject(
    names.map((name) => ({ runBy: 'claude', config: { hooks: hook(name) } })),
  );
  expect(allowedBy('claude', settings).allow).toEqual([...(trusted ? ['Bash(project)'] : []), 'Bash(user)']);
  expect(allowedBy('codex', settings).allow).toEqual([]);
});

test('an allow rule that baton would read more widely is left out', async () => {
  const allow = ['*', 'mcp__*', 'Write(src/**)', 'WebFetch(domain:example.*)', 'Edit(src/**)', 'Edit(/a)'];
  const { settings } = await load({ ...YES, [PROJECT]: { permissions: { allow } } }, true);
  expect(settings.permissions.allow).toEqual(['Edit(src/**)', 'Edit(./a)']);
});

test('only a trusted project turns hooks off', async () => {
  const files = { ...YES, [USER]: { hooks: hook('a') }, [PROJECT]: { disableAllHooks: true } };
  const hasHooks = async (trusted) =>
    (await load(files, trusted)).settings.layers.some((each) => each.config.hooks);
  expect([await hasHooks(false), await hasHooks(true)]).toEqual([true, false]);
});

test('managed settings add guards and can set aside other allow rules', async () => {
  const { root, workspace } = await load({
    'etc/managed-settings.json': {
      allowManagedPermissionRulesOnly: true,
      permissions: { deny: ['WebFetch'] },
    },
    'etc/managed-settings.d/10.json': { permissions: { deny: ['WebSearch'] } },
    [USER]: { permissions: { allow: ['Bash'] } },
  });
  const place = { env: {}, home: root, workspace, trusted: false, managed: join(root, 'etc') };
  const { files } = await readClaudeSetup(place, false);
  expect(files.flatMap(({ guards }) => guards?.config.permissions?.deny)).toEqual(['WebSearch', 'WebFetch']);
  expect(files.flatMap(({ grants }) => grants?.config.permissions?.allow)).toEqual([]);
});

test("servers come from both agents, less the disabled ones, and baton's own names win", async () => {
  const { root, sources } = await load(
    {
      'user/config.yaml':
        'claude_setup: true\nmcp_servers: {mine: {command: baton}, shared: {command: user}}',
      'repo/.mcp.json': { mcpServers: { shared: { command: 'project' }, refused: { command: 'x' } } },
      '.codex/config.toml': `
        [mcp_servers.docs]
        url = "http://127.0.0.1:1/mcp"
        bearer_token_env_var = "TOKEN"
        disabled_tools = ["drop"]
        [mcp_servers.idle]
        command = "x"
        enabled = false`,
    },
    true,
  );
  const server = { command: 'claude' };
  const here = {
    mcpServers: { local: server },
    disabledMcpServers: ['off'],
    disabledMcpjsonServers: ['refused'],
  };
  const projects = { [join(root, 'repo')]: here, '/elsewhere': { mcpServers: { other: server } } };
  const state = {
    primaryApiKey: 'SECRET',
    mcpServers: {
      mine: server,
      off: server,
      all: server,
      self: { command: 'baton', args: ['mcp', 'serve'] },
    },
    projects,
  };
  writeFileSync(join(root, '.claude.json'), JSON.stringify(state));

  const { entries } = await loadMcpServers(sources);
  expect(Object.fromEntries(entries.map(({ name, written }) => [name, written]))).toEqual({
    all: server,
    local: server,
    mine: { command: 'baton' },
    shared: { command: 'project' },
    docs: { url: 'http://127.0.0.1:1/mcp', headers: { Authorization: 'Bearer ${TOKEN}' } },
  });
  const settings = await loadSettings(sources);
  expect(settings.permissions.deny).toEqual(['mcp__docs__drop']);
  expect(JSON.stringify(settings)).not.toContain('SECRET');
});

test("the hooks of Claude Code's plugins wait for the yes, and those of baton's own do not", async () => {
  const { root, sources } = await load({
    [USER]: { enabledPlugins: { 'theirs@market': true } },
    'theirs/hooks/hooks.json': { hooks: hook('a') },
    '.claude/plugins/installed_plugins.json': {},
    'user/config.yaml': '',
    'user/plugins/installed/ours/record.json': { enabled: true, source: 'x' },
    'user/plugins/installed/ours/files/hooks/hooks.json': { hooks: hook('b') },
  });
  const plugins = { 'theirs@market': [{ scope: 'user', installPath: join(root, 'theirs') }] };
  writeFileSync(
    join(root, '.claude/plugins/installed_plugins.json'),
    JSON.stringify({ version: 2, plugins }),
  );
  const inForce = async () =>
    (await loadSettings(sources)).layers.flatMap(({ plugin }) => plugin?.name ?? []);
  expect(await inForce()).toEqual(['ours']);
  writeFileSync(sources.paths.configFile, 'claude_setup: true');
  expect(await inForce()).toEqual(['theirs', 'ours']);
});
