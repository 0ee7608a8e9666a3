import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { faultOf } from '../../src/config/rule-check.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { RuleList, ruleLists } from '../../src/permissions/rule-list.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn } from '../support/script.ts';
import { judge } from './harness.ts';
import { toolName } from '../../src/extensions/mcp/names.ts';

const listOf = (rule) => new RuleList([rule], () => ['/home/me/shop'], '/home/me');
const covers = (pattern, path) => listOf(`read(${pattern})`).forPath('read', path) !== undefined;

describe('for any names', () => {
  const check = (...args) => fc.assert(fc.property(...args), { seed: 20_261_225, numRuns: 400 });
  const nameOf = (characters) =>
    fc
      .string({ unit: fc.constantFrom(...characters), minLength: 1, maxLength: 4 })
      .filter((name) => !/^\.+$|^[ ~]/.test(name));
  const plain = fc.array(nameOf('ab.é- '), { minLength: 1, maxLength: 3 });
  const odd = fc.array(nameOf('ab.()[]{}+@!$^'), { minLength: 1, maxLength: 3 });
  const anything = fc.array(nameOf('ab.*?\n\\!('), { maxLength: 3 });

  test('every spelling of a path covers it, and all that is in it', () =>
    check(odd, anything, (names, below) => {
      const path = names.join('/');
      const spellings = [
        path,
        `./${path}`,
        `/${path}`,
        `${path}/`,
        `../shop/${path}`,
        `x/../${path}`,
        `~/shop/${path}`,
        `//home/me/shop/${path}`,
      ];
      for (const spelling of spellings)
        expect(covers(spelling, join('/home/me/shop', path, ...below)), spelling).toBe(true);
    }));

  test('a plain path covers nothing else', () =>
    check(plain, plain, (names, others) => {
      const isBelow = names.every((name, index) => others[index] === name);
      expect(covers(`./${names.join('/')}`, join('/home/me/shop', ...others))).toBe(isBelow);
      expect(covers(names.join('/'), join('/home/me/shopping', ...others))).toBe(false);
    }));

  test('a wildcard is stopped by no character', () =>
    check(anything, nameOf('a.*\n\r\u2028\\'), (folders, name) => {
      expect(covers('*.pem', join('/home/me/shop', ...folders, `${name}.pem`))).toBe(true);
    }));

  test("a command's prefix covers whole words only", () => {
    const words = fc.array(fc.constantFrom('git', 'gi', 'push', 'pushy', '-f'), {
      minLength: 1,
      maxLength: 4,
    });
    check(words, words, (prefix, command) => {
      const begins = prefix.every((word, index) => command[index] === word);
      expect(listOf(`bash(${prefix.join(' ')}:*)`).forCommand(command) !== undefined).toBe(begins);
    });
  });
});

test.each([
  ['raed(.env)', 'no tool named raed'],
  ['read(.env, secrets)', 'list'],
  ['read(.env), edit(.env)', 'list'],
  ['bash(rm:*, curl:*)', 'list'],
  ['bash(make && make install)', 'one command at a time'],
  ['read($HOME/.ssh)', 'variables'],
  ['read(".env")', 'quotes'],
  ['edit(src\\secret)', 'with /'],
  ['read(!public)', 'exception'],
  ['WebFetch(https://example.com/a)', 'host'],
  ['mcp__db__query(drop)', 'nothing in brackets'],
])('%s is named as matching nothing', (rule, fault) => {
  expect(faultOf(rule)).toContain(fault);
});

test.each([
  'Read(*.{pem,key})',
  'read(../x)',
  'Agent(explore)',
  'Skill(deploy *)',
  'mcp__db__*',
  'Bash(echo a, b)',
  'memory_save',
])('%s is a rule like any other', (rule) => expect(faultOf(rule)).toBeUndefined());

test('a rule can name every tool that the model is offered', async () => {
  const sandbox = createSandbox();
  const model = await sandbox.useModel(inTurn('ok'));
  await sandbox.run(['run', 'hi']);
  expect(model.requests[0].tools.length).toBeGreaterThan(20);
  expect(model.requests[0].tools.filter((tool) => faultOf(tool))).toEqual([]);
});

test("a project's rules start from the project, and a sub-folder's settings lift no denial", async () => {
  const { env, workspace: project, home, write } = createSandbox();
  write('.git/HEAD', 'ref: refs/heads/main\n');
  for (const folder of ['objects', 'refs']) write(`.git/${folder}/.keep`, '');
  write('.baton/config.yaml', 'permissions: {deny: [read(api/secrets/**), raed(x)]}');
  write('api/.baton/config.yaml', 'permissions: {allow: [edit(src/**)]}');
  const workspace = join(project, 'api/src');
  const { permissions, warnings } = await loadSettings({
    flags: {},
    env,
    paths: locatePaths(env),
    workspace,
    trusted: true,
  });
  const { allow, deny } = ruleLists(permissions, { workspace, home, own: [] });
  expect(deny.forPath('read', join(project, 'api/secrets/key'))).toBeDefined();
  expect(allow.forPath('edit', join(project, 'api/src/a.ts'))).toBeDefined();
  expect(allow.forPath('edit', join(project, 'src/a.ts'))).toBeUndefined();
  expect(warnings).toEqual([expect.stringMatching(/deny rule raed\(x\) in .*config.yaml matches nothing/)]);
});

test('Skill(…) denies that skill alone', async () => {
  const sandbox = createSandbox();
  for (const name of ['deploy', 'lint'])
    sandbox.write(`.claude/skills/${name}/SKILL.md`, `---\ndescription: d\n---\nHOW TO ${name}`);
  sandbox.write('.baton/config.yaml', 'permissions: {deny: [Skill(deploy)]}');
  const model = await sandbox.useModel(
    inTurn(call('load_skill', { name: 'Deploy' }), call('load_skill', { name: 'lint' }), 'ok'),
  );
  await sandbox.run(['run', '--trust', 'go']);
  expect(JSON.stringify(model.requests.at(-1).messages).match(/HOW TO \w+/g)).toEqual(['HOW TO lint']);
});

test.each([
  '.claude/settings.json',
  'api/.husky/pre-commit',
  '.ENVRC',
  '.agents/skills/a/SKILL.md',
  '.github/workflows/ci.yml',
])('writing %s asks, whatever allows edits', async (path) => {
  const { write, bash } = judge({ mode: 'edits', allow: ['edit'] });
  expect([await write(path), await bash(`echo x > ${path}`), await write('src/a.ts')]).toEqual([
    'ask',
    'ask',
    'allow',
  ]);
});

test('no rule lets a command leave its sandbox', async () => {
  const leaving = { effect: 'execute', command: 'ls', leavesSandbox: '' };
  expect(await judge({ allow: ['bash', 'bash(ls)'] }).call('bash', leaving)).toBe('ask');
  expect(await judge({ deny: ['bash(ls)'] }).call('bash', leaving)).toBe('deny');
});

test('Agent(…) denies that type, as a sub-agent and in a team', async () => {
  const sandbox = createSandbox();
  sandbox.write('.baton/config.yaml', 'permissions: {deny: [Agent(Explore), Task(general-purpose)]}');
  const team = { inline_spec: { name: 't', members: [{ name: 'a', prompt: 'look', agent: 'explore' }] } };
  const model = await sandbox.useModel(
    inTurn(call('agent_spawn', { task: 'look' }), call('team_create', team), 'ok'),
  );
  await sandbox.run(['run', '--yolo', 'go']);
  const results = model.requests.at(-1).messages.filter(({ role }) => role === 'tool');
  expect(results.map(({ text }) => /rule (\S+) forbids/.exec(text)?.[1] ?? text)).toEqual([
    'Task(general-purpose)',
    'Agent(Explore)',
  ]);
});

test.each([
  ['plugin:a-plugin-with-a-long-name:and-its-server', 'mcp__plugin_a-plugin-with-a-long-name_and-its-server'],
  ['my.server', 'mcp__my_server'],
])(
  "a deny rule in Claude Code's spelling holds for the server %s, and an allow rule is not stretched",
  (server, rule) => {
    const lookUp = (text: string, guards: boolean) =>
      new RuleList([text], () => [], '/', guards).forTool(toolName(server, 'drop'));
    expect(lookUp(rule, true)).toBe(rule);
    expect(lookUp(`${rule}__drop`, true)).toBe(`${rule}__drop`);
    expect(lookUp(`${rule}__list`, true)).toBeUndefined();
    expect(lookUp('mcp__other', true)).toBeUndefined();
    expect(lookUp(rule, false)).toBeUndefined();
  },
);
