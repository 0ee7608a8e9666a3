import { mkdirSync, symlinkSync, writeFileSync } from 'node:fs';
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
  ['[$3]', 'a', '[]'],
])('fills %j in with %j', (body, argument, text) => {
  const command = { name: 'c', description: '', body, forModel: false, forUser: true };
  expect(expand(command, argument)).toBe(`<command name="c">\n${text}\n</command>`);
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

test('many skills share a bounded list that names them all', async () => {
  const sandbox = createSandbox();
  const skill = `---\ndescription: ${'q'.repeat(1000)}\n---\nBody`;
  for (let n = 0; n < 40; n++) put(sandbox.home, { [`.agents/skills/skill-${n}/SKILL.md`]: skill });
  const model = await sandbox.useModel(echo);
  const session = await openSession(sandbox);
  session.say('go');
  await session.runsEnded();
  const listing = /<skills>\n(.*)\n<\/skills>/s.exec(model.requests[0]!.system)![1]!;
  expect(listing.length).toBeLessThanOrEqual(4000);
  expect(listing.split('\n')).toHaveLength(40);
});
