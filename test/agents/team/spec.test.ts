import { join } from 'node:path';
import { expect, test } from 'vitest';
import { loadNamedSpecs } from '../../../src/agents/team/spec/named.ts';
import { createSchema, resolveCreate } from '../../../src/agents/team/spec/request.ts';
import { locatePaths } from '../../../src/config/paths.ts';
import { trustNeeds } from '../../../src/extensions/trust-needs.ts';
import { describeArguments, parseArguments } from '../../../src/tools/arguments.ts';
import { createWorkspace } from '../../support/tools.ts';
import { loadSettings } from '../../../src/config/settings.ts';

const members = [{ name: 'api', prompt: 'Review the API.' }];
const audit = { name: 'audit', members };
const saved = (name: string) => JSON.stringify({ members: [{ name, prompt: 'Work.' }] });

function sourcesWith(files: Record<string, string> = {}, trusted = true) {
  const root = createWorkspace(files);
  return { paths: locatePaths({ HOME: join(root, 'home') }), workspace: join(root, 'shop'), trusted };
}
const resolve = (args: unknown, sources = sourcesWith()) =>
  resolveCreate(parseArguments('team_create', createSchema, args), sources);

test.each([
  audit,
  { inline_spec: audit },
  { inline_spec: JSON.stringify(audit), teamName: '', members: [] },
  { ...audit, teamName: ' ', inline_spec: '' },
  { teamName: 'Audit', members },
  { name: 'audit', members: JSON.stringify(members) },
  { name: 'audit', members: [{ name: 'lead' }, { ...members[0], agent: '', model: null, worktree: '' }] },
])('%j asks for the same team', async (args) => {
  expect(await resolve({ ...args, leadSessionId: 's1' })).toEqual({
    spec: { name: 'audit', members: [{ ...members[0], worktree: false }] },
    leadSessionId: 's1',
  });
});

test('the schema advertises all three forms and requires none', () => {
  const { properties, required } = describeArguments(createSchema);
  expect(properties).toMatchObject({ teamName: {}, inline_spec: {}, name: {}, members: { type: 'array' } });
  expect(required).toBeUndefined();
});

test.each([
  [{}, 'give members, inline_spec or teamName'],
  [{ teamName: 'audit', inline_spec: audit }, 'not both'],
  [{ inline_spec: '{"name":' }, 'not valid JSON'],
  [{ members: [{ name: 'api' }] }, 'members[0].prompt must say what api is to do'],
  [{ members: ['api'] }, 'members[0] must be an object'],
  [{ inline_spec: { name: 'audit', members: [] } }, 'at least one member'],
])('%j is refused with an example', async (args, cause) => {
  await expect(resolve(args)).rejects.toThrow(cause);
  await expect(resolve(args)).rejects.toThrow('For example: team_create {');
});

test('names become kebab-case, and are numbered on collision', async () => {
  const names = ['Code Reviewer', 'codeReviewer', 'Lead', '../../etc', '*', 'Prüfer'];
  const { spec } = await resolve({
    name: 'My Team!',
    members: names.map((name) => ({ name, prompt: 'Work.' })),
  });
  expect(spec.name).toBe('my-team');
  expect(spec.members.map(({ name }) => name)).toEqual([
    'code-reviewer',
    'code-reviewer-2',
    'lead-2',
    'etc',
    'member',
    'prüfer',
  ]);
});

test("a project's saved team beats the user's, but only once it is trusted", async () => {
  const sources = sourcesWith({
    'shop/.baton/teams/audit/config.json': `\uFEFF${saved('ours')}\r\n`,
    'home/.config/baton/teams/audit/config.json': saved('mine'),
    'home/.claude/teams/running/config.json': saved('theirs'),
  });
  expect((await loadNamedSpecs(sources)).found).toMatchObject([
    { name: 'audit', scope: 'project', members: [{ name: 'ours' }] },
  ]);
  const { spec } = await resolve({ teamName: 'audit' }, { ...sources, trusted: false });
  expect(spec.members).toMatchObject([{ name: 'mine' }]);
  const settings = await loadSettings({ ...sources, flags: {}, env: {}, trusted: false });
  expect(await trustNeeds({ ...sources, settings })).toEqual(['Teams in .baton/teams: audit']);
});

test('asking for a broken saved team names the file and the fault', async () => {
  const sources = sourcesWith({ 'shop/.baton/teams/audit/config.json': '{"members": 3}' });
  await expect(resolve({ teamName: 'audit' }, sources)).rejects.toThrow(
    'audit/config.json: members must be a list',
  );
});
