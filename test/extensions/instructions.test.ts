import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { InstructionLoader } from '../../src/extensions/instructions/load.ts';
import { folders } from '../config/folders.ts';

const loaderOf = (place, more = {}) => new InstructionLoader({ env: {}, trusted: false, ...place, ...more });
const textsOf = (files) => files.map(({ text }) => text);
const texts = async (place, more = {}) => textsOf(await loaderOf(place, more).atStart());

test("the user's come first, then AGENTS.md and CLAUDE.md from the root down", async () => {
  const place = folders({
    'AGENTS.md': 'above the repository',
    'user/AGENTS.md': 'user',
    'repo/AGENTS.md': '\ufeffroot\r\nrules\r\n',
    'repo/CLAUDE.md': 'beside',
    'repo/app/CLAUDE.md': 'app',
  });
  expect(await texts(place)).toEqual(['user', 'root\nrules', 'beside', 'app']);
});

test('long files are cut, saying so, and the nearest get the room', async () => {
  const names = ['user', 'repo', 'repo/app'];
  const place = folders(Object.fromEntries(names.map((name) => [`${name}/AGENTS.md`, name.repeat(50_000)])));
  const all = await texts(place);
  expect(all.join('').length).toBeLessThan(100_000);
  for (const text of all) expect(text).toContain('left out for length');
  expect(all[2]).toMatch(/^repo\/app/);
});

test('a link out of the repository is followed only to Markdown', async () => {
  const place = folders({ 'notes.md': 'shared', key: 'private' });
  symlinkSync(join(place.root, 'notes.md'), join(place.root, 'repo/AGENTS.md'));
  symlinkSync(join(place.root, 'key'), join(place.workspace, 'AGENTS.md'));
  expect(await texts(place)).toEqual(['shared']);
});

test('Codex’s and Claude Code’s files are read wherever their folders are', async () => {
  const place = folders({
    'cx/AGENTS.md': 'overridden',
    'cx/AGENTS.override.md': 'codex',
    'cl/CLAUDE.md': 'claude @~/mine.txt',
    'cl/rules/deep/a.md': 'user rule',
    'mine.txt': 'mine',
    'CLAUDE.md': 'above',
    'repo/.claude/CLAUDE.md': Buffer.from('\ufeffwide', 'utf16le'),
    'repo/.claude/rules/a.md': '---\ndescription: x\n---\nrule',
    'repo/CLAUDE.local.md': 'local',
  });
  const env = { CODEX_HOME: '~/cx', CLAUDE_CONFIG_DIR: '~/cl' };
  expect(await texts(place, { env })).toEqual([
    'codex',
    'claude @~/mine.txt',
    'mine',
    'user rule',
    'above',
    'wide',
    'rule',
    'local',
  ]);
});

test('imports skip code, end at a cycle or the fourth hop, and repeat nothing', async () => {
  const chain = Object.fromEntries([1, 2, 3, 4, 5].map((n) => [`repo/${n}.md`, `@${n + 1}.md`]));
  const root = 'See @AGENTS.md, @copy.md and @1.md.\n`x @no.md `\n```\n@no.md\n```\n<!-- @no.md -->';
  const place = folders({
    ...chain,
    'repo/CLAUDE.md': root,
    'repo/AGENTS.md': 'same',
    'repo/copy.md': 'same',
    'repo/1.md': '@2.md @CLAUDE.md',
    'repo/no.md': 'no',
  });
  expect(await texts(place)).toEqual(['same', root, '@2.md @CLAUDE.md', '@3.md', '@4.md', '@5.md']);
});

test('an import from outside needs trust, even through a link, and deny rules hold', async () => {
  const root = '@../a @link @.env';
  const place = folders({ a: 'A', b: 'B', 'repo/.env': 'key', 'repo/CLAUDE.md': root });
  symlinkSync(join(place.root, 'b'), join(place.root, 'repo/link'));
  const ruleAgainst = async (path) => (path.endsWith('.env') ? 'read(.env)' : undefined);
  expect(await texts(place, { ruleAgainst })).toEqual([root]);
  expect(await texts(place, { ruleAgainst, trusted: true })).toEqual([root, 'A', 'B']);
});

test.each(['"*.ts"', '**/*.ts', 'lib/**, src/**/*.{ts,tsx}', '\n  - src', '\n  - **/*.ts', 'src/(auth)/**'])(
  'a rule for %j and a sub-folder’s file wait for work there, and come once',
  async (globs) => {
    const place = folders({
      'repo/.claude/rules/a.md': `---\npaths: ${globs}\n---\nrule`,
      'repo/src/AGENTS.md': 'sub',
      'repo/node_modules/x/AGENTS.md': 'foreign',
    });
    const loader = loaderOf(place);
    const at = async (path) => textsOf(await loader.forPath(join(place.root, 'repo', path)));
    expect(await loader.atStart()).toEqual([]);
    expect(await at('node_modules/x/a.js')).toEqual([]);
    expect(await at('src/(auth)/a.ts')).toEqual(['sub', 'rule']);
    expect(await at('src/b.ts')).toEqual([]);
  },
);
