import { basename, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { pluginFiles } from '../../../src/config/plugins/files.ts';
import { pluginLayers } from '../../../src/config/plugins/load.ts';
import { readManifest } from '../../../src/config/plugins/manifest.ts';
import { call, inTurn, lastText } from '../../support/script.ts';
import { openSession } from '../../support/session.ts';
import { createPluginSandbox, hooks, skill } from './support.ts';

const MANIFEST = '.claude-plugin/plugin.json';

describe('a manifest', () => {
  it('adds to the usual skills and servers, and replaces the usual commands and agents, as in Claude Code', async () => {
    const box = createPluginSandbox();
    const declared = {
      skills: './extra',
      commands: ['./cmds'],
      agents: ['./more/a2.md'],
      hooks: './hooks/hooks.json',
    };
    const root = box.folder('a', {
      [MANIFEST]: `\uFEFF${JSON.stringify({ ...declared, mcpServers: { m2: {} }, lspServers: {} })}`,
      '.mcp.json': { m1: {} },
      'hooks/hooks.json': hooks('true'),
      ...Object.fromEntries(
        ['skills/s1/SKILL', 'extra/s2/SKILL', 'commands/c1', 'cmds/c2', 'agents/a1', 'more/a2'].map(
          (path) => [`${path}.md`, ''],
        ),
      ),
    });
    const plugin = await readManifest('a', root);
    const files = await Promise.all(
      (['skills', 'commands', 'agents'] as const).map((kind) => pluginFiles(plugin, kind)),
    );
    expect(files.flat().map(({ name }) => name)).toEqual(['s1', 's2', 'c2', 'a2']);
    expect(Object.keys(plugin.mcpServers)).toEqual(['m1', 'm2']);
    expect(plugin.hooks.SessionStart).toHaveLength(1);
    expect(plugin.warnings).toEqual([expect.stringContaining('lspServers')]);
  });
});

describe('Claude Code’s plugins', () => {
  function withClaude(enabledPlugins: object) {
    const box = createPluginSandbox();
    const folders = [
      box.folder('good', { '.mcp.json': { db: { command: 'db' } } }),
      box.folder('off', { 'skills/one/SKILL.md': skill('one') }),
      box.folder('broken', { [MANIFEST]: '{' }),
      join(box.root, 'gone'),
    ];
    const plugins = Object.fromEntries(
      folders.map((installPath) => [`${basename(installPath)}@shop`, [{ scope: 'user', installPath }]]),
    );
    box.folder('home/.claude', {
      'plugins/installed_plugins.json': { version: 2, plugins },
      'settings.json': { enabledPlugins },
    });
    return box;
  }

  it('load in place if enabled, and a broken one is named and skipped', async () => {
    const box = withClaude({ 'good@shop': true, 'off@shop': false, 'broken@shop': true, 'gone@shop': true });
    const { plugins, warnings } = await box.load();
    expect(pluginLayers(plugins)).toMatchObject([
      {
        runBy: 'claude',
        plugin: { root: join(box.root, 'good') },
        config: { mcp_servers: { 'plugin:good:db': {} } },
      },
    ]);
    expect(warnings.toSorted()).toEqual([
      expect.stringContaining('plugin broken'),
      expect.stringContaining('plugin gone'),
    ]);
  });

  it('take what the marketplace declares, if the installation does not record it', async () => {
    const box = withClaude({ 'off@shop': true });
    const plugins = [{ name: 'off', source: './', skills: ['./skills/two'] }];
    const installLocation = box.folder('off', {
      'skills/two/SKILL.md': skill('two'),
      '.claude-plugin/marketplace.json': { name: 'shop', plugins },
    });
    box.folder('home/.claude', { 'plugins/known_marketplaces.json': { shop: { installLocation } } });
    expect((await box.load()).plugins).toMatchObject([{ skills: [join(installLocation, 'skills/two')] }]);
  });

  it('are switched by a project only once it is trusted', async () => {
    const box = withClaude({});
    box.write('.claude/settings.json', JSON.stringify({ enabledPlugins: { 'off@shop': true } }));
    expect((await box.load(false)).plugins).toEqual([]);
    expect((await box.load(true)).plugins).toMatchObject([{ name: 'off' }]);
  });

  it('can be turned off in /plugins, which leaves Claude Code’s files alone', async () => {
    const box = withClaude({ 'off@shop': true });
    await box.useModel(inTurn('ok'));
    const before = box.read(join(box.home, '.claude/settings.json'));
    const session = await openSession(box);
    session.slash('plugins', 'off');
    const { question } = (await session.seen('question'))!;
    expect(question.body).toContain('1 skill: one');
    session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'switch' } });
    await expect.poll(async () => (await box.load()).plugins).toEqual([]);
    expect(box.read(join(box.home, '.claude/settings.json'))).toBe(before);
  });
});

describe('a nib plugin', () => {
  it('gives a session its fragments, skills, commands and hooks', async () => {
    const box = createPluginSandbox();
    const source = box.folder('src', {
      'style.md': 'Be brief.',
      'guard.sh': `test "$NIB_PLUGIN_ROOT" = "$PWD" && echo '{"approved": false, "reason": "not today"}'`,
      'nib-plugin.yaml': `
name: kit
description:
prompt_fragments: [Be kind., { file: style.md }]
skills: [{ name: tidy, description: Tidies up, instructions: { inline: Sweep. } }]
commands: [{ name: check, prompt: 'Check {{ .Args }} twice' }]
hooks: [{ event: PreToolUse, matcher: bash, command: sh guard.sh }]`,
    });
    await box.plugin('install', source, '--yes');
    const { requests } = await box.useModel(inTurn(call('bash', { command: 'true' }), 'done'));
    await box.run(['run', '/kit:check this']);
    for (const text of ['Be kind.', 'Be brief.', 'Tidies up', 'Check this twice'])
      expect(JSON.stringify(requests[0])).toContain(text);
    expect(lastText(requests[1]!)).toContain('not today');
  });
});
