import { expect, test } from 'vitest';
import { loadAgentTypes } from '../../src/extensions/agent-types.ts';
import { folders } from '../config/folders.ts';

const described = (description: string) => `---\ndescription: ${description}\n---\n`;

async function load(files: object, trusted = true) {
  const { found, warnings } = await loadAgentTypes({ ...folders(files), trusted });
  return { types: Object.fromEntries(found.map((type) => [type.name, type])), warnings };
}

test('reads Claude Code’s format, with a BOM, CRLF and an unquoted colon', async () => {
  const { types } = await load({
    '.claude/agents/a.md':
      '\uFEFF---\r\nname: Reviewer\r\ndescription: Use when: code changed\r\ntools: Read, MultiEdit\r\n' +
      'disallowedTools: Bash(git push:*)\r\nmodel: sonnet\r\ncolor: red\r\n---\r\nBe strict.\r\n',
  });
  expect(types.reviewer).toEqual({
    name: 'reviewer',
    aliases: [],
    model: 'sonnet',
    unused: ['color'],
    description: 'Use when: code changed',
    role: { prompt: 'Be strict.', readOnly: false, tools: ['read', 'edit'], deniedTools: ['bash'] },
  });
});

test('a project’s types win, but only in a trusted folder', async () => {
  const files = { 'repo/.agents/agents/a.md': described('project'), 'user/agents/a.md': described('user') };
  expect((await load(files)).types.a.description).toBe('project');
  const { types, warnings } = await load(files, false);
  expect(types.a.description).toBe('user');
  expect(warnings).toEqual([expect.stringContaining('not trusted')]);
});

test.each([
  ['---\ndescription: x', 'never ends'],
  ['---\ndescription: [x\n---', 'not valid YAML'],
  ['No header', 'description must say when'],
  ['---\ndescription: x\nlauncher: ssh box\n---', 'launcher must be a list'],
])('names and skips the broken file %j', async (text, problem) => {
  const { types, warnings } = await load({
    'user/agents/bad.md': text,
    'user/agents/good.md': described('x'),
  });
  expect(Object.keys(types)).toEqual(['general', 'explore', 'plan', 'good']);
  expect(warnings).toEqual([expect.stringMatching(`bad.md: .*${problem}`)]);
});

test('a file that replaces a read-only type is read-only too', async () => {
  expect((await load({ 'user/agents/explore.md': described('mine') })).types.explore.role.readOnly).toBe(
    true,
  );
});

test('the extension counts in any case, and a readme is no type', async () => {
  const { types, warnings } = await load({
    'user/agents/loud.MD': described('x'),
    'user/agents/Readme.md': 'Hi',
  });
  expect(Object.keys(types)).toContain('loud');
  expect(warnings).toEqual([]);
});

test.each([
  ['tools: "*"', { role: { tools: undefined } }],
  ['tools: *', { role: { tools: undefined } }],
  ['tools:\u00a0Read', { role: { tools: ['read'] } }],
  ['description: last', { description: 'last' }],
  [
    'description: "a" or b: c\n<example>\nuser: "hi" there\n</example>\ntools:\n  - Read',
    { role: { tools: ['read'] } },
  ],
  ['name: Menu Planner', { name: 'menu-planner', aliases: ['menu planner'] }],
  [
    'permissionMode: bypassPermissions\nmaxTurns: 3',
    { unused: ['maxTurns', 'permissionMode: bypassPermissions'] },
  ],
])('reads %j in a sub-folder, beside a note', async (fields, expected) => {
  const { types, warnings } = await load({
    '.claude/agents/a/b/c.md': `\n---\ndescription: x\n${fields}\n---\nBody`,
    '.claude/agents/a/notes.md': 'Notes',
  });
  expect(Object.values(types).slice(3)).toMatchObject([expected]);
  expect(warnings).toEqual([]);
});

test('many broken files take a few lines', async () => {
  const { warnings } = await load(
    Object.fromEntries([...'abcdefgh'].map((name) => [`user/agents/${name}.md`, 'x'])),
  );
  expect(warnings.slice(3)).toEqual([expect.stringContaining('5 more files')]);
});
