import { createServer } from 'node:http';
import { expect, onTestFinished, test } from 'vitest';
import { definitionsCheck } from '../../src/cli/commands/doctor/definitions.ts';
import { openSettings } from '../../src/config/live-settings.ts';
import { loadPlugins } from '../../src/config/plugins/load.ts';
import { loadAgentTypes } from '../../src/extensions/agent-types.ts';
import { findNamed } from '../../src/extensions/names.ts';
import { SkillLibrary } from '../../src/extensions/skills/library.ts';
import { modelOnServer } from '../../src/model/claude-names.ts';
import { folders } from '../config/folders.ts';

function plugin(name: string, files: Record<string, string>) {
  const base = `user/plugins/installed/${name}`;
  return {
    [`${base}/record.json`]: '{"enabled":true,"source":"x"}',
    ...Object.fromEntries(Object.entries(files).map(([path, text]) => [`${base}/files/${path}`, text])),
  };
}

test('a plugin’s files have its prefix, and their bare names where those are free', async () => {
  const sources = {
    ...folders({
      ...plugin('a', {
        'skills/only/SKILL.md': 'A',
        'commands/both.md': 'A',
        'commands/mine.md': 'A',
        'agents/help.md': '---\ndescription: x\nlauncher: [sh]\n---\nSee ${CLAUDE_PLUGIN_ROOT}',
      }),
      ...plugin('b', { 'commands/both.md': 'B' }),
      'moved/commands/mine.md': 'Mine',
    }),
    env: { CLAUDE_CONFIG_DIR: '~/moved' },
    trusted: false,
  };
  let { plugins } = await loadPlugins(sources);
  const library = new SkillLibrary(() => ({ ...sources, plugins }), expect.unreachable);
  const called = async (name: string) => findNamed(await library.all(), name)?.name;
  expect(await Promise.all(['only', 'both', 'b:both', 'mine'].map(called))).toEqual([
    'a:only',
    undefined,
    'b:both',
    'mine',
  ]);
  expect(findNamed((await loadAgentTypes({ ...sources, plugins })).found, 'help')).toMatchObject({
    name: 'a:help',
    launcher: undefined,
    unused: ['launcher'],
    role: { prompt: `See ${plugins[0]!.root}` },
  });

  plugins = plugins.filter(({ name }) => name === 'b');
  expect(await Promise.all(['only', 'both'].map(called))).toEqual([undefined, 'b:both']);
});

test('the doctor says what was used, skipped and ignored', async () => {
  const { root, ...place } = folders({
    'user/skills/pdf/SKILL.md': '---\ncontext: fork\nlicense: MIT\n---\nA',
    'user/skills/empty/SKILL.md': '',
    '.claude/skills/pdf/SKILL.md': 'B',
    'repo/.claude/commands/go.md': 'Go',
  });
  const sources = { ...place, env: {}, flags: {} };
  const findings = await definitionsCheck.run({ ...sources, live: () => openSettings(sources) });
  expect(findings.map(({ text }) => text.replaceAll(root, '~'))).toEqual([
    '1 of 2 skills from ~/user/skills: pdf',
    expect.stringContaining('empty/SKILL.md: it has no instructions'),
    'Skipped ~/.claude/skills/pdf/SKILL.md: ~/user/skills/pdf/SKILL.md has the same name',
    'Ignored context in 1 skill: pdf',
    expect.stringMatching(/1 command in ~\/repo.*not trusted/),
  ]);
});

test.each([
  ['openai-compatible', 'opus', undefined],
  ['openai-compatible', 'qwen3', 'qwen3'],
  ['openai-compatible', 'claude-3-opus', undefined],
  ['anthropic', 'haiku', 'claude-haiku-4-5-20251001'],
  ['anthropic', 'claude-haiku-4-5', 'claude-haiku-4-5'],
  ['anthropic', 'sonnet', undefined],
] as const)('with %s, the model %s is %s', async (provider, name, meant) => {
  const data = [{ id: 'claude-sonnet-5' }, { id: 'claude-haiku-4-5-20251001' }];
  const server = createServer((_, response) => response.end(JSON.stringify({ data })));
  await new Promise<void>((listening) => server.listen(0, '127.0.0.1', listening));
  onTestFinished(() => void server.close());
  const baseUrl = `http://127.0.0.1:${(server.address() as { port: number }).port}/v1`;
  expect(await modelOnServer(name, { provider, baseUrl, model: 'claude-sonnet-4' }, {})).toBe(meant);
});
