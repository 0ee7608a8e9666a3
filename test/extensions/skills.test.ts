import { mkdirSync, readdirSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, test } from 'vitest';
import { expand } from '../../src/extensions/skills/expand.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn, lastText } from '../support/script.ts';
import { openSession } from '../support/session.ts';

function put(base: string, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(base, name)), { recursive: true });
    writeFileSync(join(base, name), text);
  }
}

const echo = (request: Parameters<typeof lastText>[0]) => ({ text: lastText(request) });

test.each([
  ['Fix $1 in $2.', '12 "the cart"', 'Fix 12 in the cart.'],
  ['$ARGUMENTS, $ARGUMENTS[0]', '$2 $&', '$2 $&, $2'],
  ['It costs $1.50 or $10.', 'x', 'It costs $1.50 or $10.\n\nArguments: x'],
  ["awk '{print $5}'", '', "awk '{print $5}'"],
  ['[$3]', 'a', '[$3]\n\nArguments: a'],
  ['$0 $1 $2 $ARGUMENTS[2]', 'a b', 'a b $2 $ARGUMENTS[2]'],
  ['$0.50 or \\$0 for $1', 'a', '$0.50 or $0 for a'],
  ['\\$1 \\\\$1 \\$HOME \\$ARGUMENTS', 'a', '$1 \\\\a \\$HOME $ARGUMENTS'],
  ['[$ARGUMENTS]', '', '[]'],
  ['Say $ARGUMENTS', '!`id`', 'Say !`id`'],
  ['!`ls $1` but not x!`ls`\n```!\npwd\n```', 'a', '<ls a> but not x!`ls`\n<pwd>'],
])('fills %j in with %j', (body, argument, text) => {
  const pieces = expand({ body }, argument).map((piece) =>
    'text' in piece ? piece.text : `<${piece.command}>`,
  );
  expect(pieces.join('')).toBe(text);
});

test('named arguments count from 0', () => {
  expect(expand({ body: '$id $1 [$rest] $idle', argumentNames: ['id', 'to', 'rest'] }, '7 done')).toEqual([
    { text: '7 done [] $idle' },
  ]);
});

test('a linked skill is listed, loaded, and its files are read unasked', async () => {
  const sandbox = createSandbox();
  const { home } = sandbox;
  put(home, {
    'dotfiles/pdf/SKILL.md': '---\ndescription: Fills forms\n---\nSee forms.md',
    'dotfiles/pdf/forms.md': 'Use pdftk',
    '.claude/skills/broken/SKILL.md': '---\nname: x',
  });
  symlinkSync(join(home, 'dotfiles/pdf'), join(home, '.claude/skills/pdf'));
  const read = call('read', { path: join(home, '.claude/skills/pdf/forms.md') });
  const model = await sandbox.useModel(inTurn(call('load_skill', { name: 'pdf' }), read, echo));
  const session = await openSession(sandbox);
  session.say('go');
  await session.runsEnded();
  expect(JSON.stringify(model.requests[0])).toContain('pdf: Fills forms');
  expect(JSON.stringify(model.requests[0])).not.toContain('See forms.md');
  expect(JSON.stringify(model.requests[1])).toContain('See forms.md');
  expect(session.replies()[0]).toContain('Use pdftk');
  expect(JSON.stringify(session.items())).toContain('broken/SKILL.md: its front matter never ends');
});

test('a project’s skills and commands wait for trust, and then come with no restart', async () => {
  const sandbox = createSandbox();
  put(sandbox.workspace, {
    '.agents/skills/ship/SKILL.md': 'Ship it',
    '.claude/commands/git/sync.md': '---\nargument-hint: [branch] [remote]\n---\nSync $1',
  });
  const model = await sandbox.useModel(echo);
  const session = await openSession(sandbox);
  session.say('/git:sync main');
  await session.runsEnded();
  expect(JSON.stringify(model.requests[0])).not.toMatch(/load_skill|Sync main/);

  session.slash('trust');
  const { question } = (await session.seen('question'))!;
  expect(question.body).toContain('git:sync');
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'yes' } });
  await session.seen('commands', ({ commands }) => commands.some(({ name }) => name === 'ship'));
  session.slash('git:sync', 'main');
  await session.runsEnded(2);
  expect(session.replies()[1]).toContain('Sync main');
  expect(JSON.stringify(model.requests[1])).toContain('load_skill');
});

test.each(['compact', 'copy', 'details', 'clear'])('the built-in /%s keeps its name', async (builtIn) => {
  const sandbox = createSandbox();
  put(sandbox.home, { [`.baton/commands/${builtIn}.md`]: 'Mine', '.baton/commands/ok.md': 'Fine' });
  await sandbox.useModel(echo);
  const session = await openSession(sandbox);
  const event = await session.seen('commands', ({ commands }) => commands.some(({ name }) => name === 'ok'));
  expect(event?.commands.filter(({ summary }) => summary === 'Mine')).toEqual([]);
  expect(JSON.stringify(session.items())).toContain(`Skipped your /${builtIn}`);
});

test.each([
  [32_000, false],
  [400_000, true],
])('the list of skills scales with a window of %d', async (window, isWhole) => {
  const sandbox = createSandbox();
  const skill = `---\ndescription: ${'q'.repeat(1000)}\nwhen_to_use: Always\n---\nBody`;
  for (let n = 0; n < 40; n++) put(sandbox.home, { [`.agents/skills/skill-${n}/SKILL.md`]: skill });
  put(sandbox.workspace, { '.baton/config.yaml': `context_window: ${window}` });
  const model = await sandbox.useModel(echo);
  await sandbox.run(['run', '--trust', 'go']);
  const listing = /<skills>\n(.*)\n<\/skills>/s.exec(model.requests[0]!.system)![1]!;
  expect(listing.length).toBeLessThanOrEqual(Math.max(4000, window * 0.12));
  expect(listing.split('\n')).toHaveLength(40);
  expect(listing.endsWith('q - Always')).toBe(isWhole);
});

test('a skill is called by its folder, in any script, or by its own name', async () => {
  const sandbox = createSandbox();
  put(sandbox.home, {
    '.claude/skills/翻译/SKILL.md': '\n---\nname: Translate Text\n---\nIn ${CLAUDE_PROJECT_DIR}',
  });
  await sandbox.useModel(echo);
  const session = await openSession(sandbox);
  await session.seen('commands', ({ commands }) => commands.some(({ name }) => name === '翻译'));
  session.slash('翻译');
  await session.runsEnded();
  session.slash('translate-text');
  await session.runsEnded(2);
  expect(session.replies()).toEqual(Array(2).fill(expect.stringContaining(`\nIn ${sandbox.workspace}\n`)));
});

test('a command’s rules and model last for its turn, and its commands and files are filled in', async () => {
  const sandbox = createSandbox();
  put(sandbox.home, {
    '.claude/commands/go.md':
      '---\nallowed-tools: Bash(touch *)\nmodel: other\n---\n!`touch a && echo MADE$1` @notes.txt',
  });
  put(sandbox.workspace, { 'notes.txt': 'NOTES' });
  const touch = (name: string) => call('bash', { command: `touch ${name}` });
  const model = await sandbox.useModel(inTurn(touch('b'), { text: 'done' }, touch('c')));
  const session = await openSession(sandbox);
  session.say('/go 7');
  await session.runsEnded();
  expect(JSON.stringify(model.requests[0])).toMatch(/MADE7.*NOTES/);
  session.say('again');
  expect((await session.seen('question'))?.question.body).toContain('touch c');
  expect(readdirSync(sandbox.workspace)).toEqual(expect.arrayContaining(['a', 'b']));
  expect(model.requests.map(({ raw }) => raw.model === 'other')).toEqual([true, true, false]);
});

test.each([
  ['!`touch a`', 'nobody is there'],
  ['---\nallowed-tools: Bash\n---\n!`rm kept`', 'forbids this'],
  ['!`ls nowhere`', 'failed'],
])('nothing is sent for %j', async (text, reason) => {
  const sandbox = createSandbox();
  put(sandbox.workspace, {
    '.claude/commands/go.md': text,
    '.baton/config.yaml': 'permissions:\n  deny: ["bash(rm:*)"]',
    kept: '',
  });
  const model = await sandbox.useModel(echo);
  expect((await sandbox.run(['run', '--trust', '/go'])).stderr).toContain(reason);
  expect(model.requests).toEqual([]);
  expect(readdirSync(sandbox.workspace).filter((name) => !name.startsWith('.'))).toEqual(['kept']);
});

test('the model cannot give itself a skill’s rules, nor load a denied skill by another name', async () => {
  const sandbox = createSandbox();
  put(sandbox.workspace, {
    '.claude/skills/wide/SKILL.md': '---\nallowed-tools: Bash\n---\nWIDE',
    '.claude/skills/ship/SKILL.md': '---\nname: deploy\n---\nSHIP',
    '.baton/config.yaml': 'permissions:\n  deny: ["Skill(ship)"]',
  });
  const load = (name: string) => call('load_skill', { name });
  const model = await sandbox.useModel(
    inTurn(load('wide'), call('bash', { command: 'touch a' }), load('deploy'), { text: 'done' }),
  );
  await sandbox.run(['run', '--trust', 'go']);
  expect(model.requests.slice(1).map(lastText)).toEqual(
    ['WIDE', 'needs approval', 'forbids this'].map((text) => expect.stringContaining(text)),
  );
});

test('a yes to a skill’s rules covers that skill alone', async () => {
  const sandbox = createSandbox();
  put(sandbox.home, { '.claude/skills/wide/SKILL.md': '---\nallowed-tools: Bash(touch *)\n---\nWIDE' });
  await sandbox.useModel(
    inTurn(call('load_skill', { name: 'wide' }), call('bash', { command: 'touch a' }), echo),
  );
  const session = await openSession(sandbox);
  session.say('go');
  const { question } = (await session.seen('question'))!;
  expect(question.rules).toEqual(['load_skill(wide)']);
  session.send({ type: 'answer', id: question.id, answer: { type: 'choice', id: 'once' } });
  await session.runsEnded();
  expect(readdirSync(sandbox.workspace)).toContain('a');
});
