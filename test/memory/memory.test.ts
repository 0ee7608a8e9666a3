import { readFileSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { encode } from 'gpt-tokenizer';
import { expect, onTestFinished, test } from 'vitest';
import { locatePaths } from '../../src/config/paths.ts';
import { loadSettings } from '../../src/config/settings.ts';
import { memoryFeature } from '../../src/memory/feature.ts';
import { projectKey, projectMemoryFolder } from '../../src/memory/location.ts';
import { createHost } from '../support/host.ts';
import { createTempHome } from '../support/temp-home.ts';
import { toolsOf } from '../support/tools.ts';

async function setUp() {
  const home = createTempHome('baton-memory-');
  onTestFinished(home.remove);
  const place = { env: home.env, paths: locatePaths(home.env), workspace: home.workspace };
  function open(host = createHost(home.workspace)) {
    const feature = memoryFeature(host, { ...place, settings: { memory: {} } });
    const tools = toolsOf(feature, home.workspace);
    const save = (file_name: string, rest = {}) => tools.call('memory_save', { ...NOTE, file_name, ...rest });
    const recall = async (text: string) => {
      const context = await feature.beforeTurn!(text, new AbortController().signal);
      return context && 'text' in context ? context.text : undefined;
    };
    return { host, feature, save, recall, ...tools };
  }
  const folder = await projectMemoryFolder(place);
  return { ...home, ...open(), open, place, folder, index: join(folder, 'MEMORY.md') };
}

const NOTE = {
  name: 'Title Verification Test',
  description: 'About tests',
  type: 'reference',
  content: 'Run in parallel.',
};

test('titles say what each call did', async () => {
  const { save, call } = await setUp();
  expect((await save('a')).title).toBe('reference: Title Verification Test');
  expect((await call('memory_list')).title).toBe('1 memory');
  expect((await call('memory_search', { query: 'parallel' })).title).toBe('"parallel" · 1 match');
  await Promise.all([save('b'), save('c', { scope: 'user' })]);
  expect((await call('memory_list')).title).toBe('3 memories');
  expect(await call('memory_read', { file_name: 'c.md' })).toMatchObject({ title: 'c.md', status: 'ok' });
  expect(await call('memory_delete', { file_name: 'a' })).toMatchObject({ title: 'a', status: 'ok' });
  expect(await call('memory_read', { file_name: 'a' })).toMatchObject({ title: 'a', status: 'error' });
});

test.each(['../x', '/x', 'a/b', 'a\\b', '.x', 'Memory.md', 'a\0', ' '])(
  'the name %j is refused',
  async (name) => {
    const { save, call } = await setUp();
    expect((await save(name)).status).toBe('error');
    expect((await call('memory_list')).title).toBe('0 memories');
  },
);

test('an oversized note is refused, and line breaks cannot corrupt a header', async () => {
  const { save, call } = await setUp();
  expect((await save('a', { content: 'x'.repeat(40_000) })).output).toContain('limit is 40000');
  await save('a', { name: 'a\n---\ntype: user', description: 'see #4: "x"' });
  expect((await call('memory_list')).output).toContain('(reference): a --- type: user — see #4: "x"');
});

test.each([
  ['utf8', '\ufeff# Café\r\n\r\nSee [a](a.md) too\r\n\r\n'],
  ['utf16le', '\ufeff# Café\r\n\r\n'],
  ['latin1', '# Café\n\n'],
] as const)('the user’s own index lines keep their bytes in %s', async (charset, text) => {
  const { save, call, write, index } = await setUp();
  write(index, Buffer.from(text, charset));
  await save('a');
  await save('a', { name: 'Second [try]' });
  expect(readFileSync(index, charset).match(/^- \[.{6}/gm)).toEqual(['- [Second']);
  await call('memory_delete', { file_name: 'a' });
  expect(readFileSync(index)).toEqual(Buffer.from(text, charset));
});

test('hand-written and nested notes load', async () => {
  const { call, write, folder } = await setUp();
  write(join(folder, 'a.md'), '\ufeff---\r\nname: A\r\nmetadata:\r\n  type: feedback\r\n---\r\nBody');
  write(join(folder, 'team/b.md'), '---\nnever closed');
  expect((await call('memory_list')).output).toContain('- a.md (feedback): A\n- team/b.md (user): b');
  expect((await call('memory_read', { file_name: 'team/b' })).output).toContain('never closed');
});

test('the prompt stays the same after a save and a resume', async () => {
  const { feature, save, open, host } = await setUp();
  const before = await feature.prompt!();
  await save('a');
  expect(await open(host).feature.prompt!()).toBe(before);
  expect(await open().feature.prompt!()).toContain('(a.md)');
});

test('a note past the cut of the index is recalled once, with its age', async () => {
  const { write, index, folder, save, feature, recall, open, host } = await setUp();
  write(index, 'line\n'.repeat(250));
  for (let n = 0; n < 250; n++) write(join(folder, `n${n}.md`), `Fact ${n} about the cart`);
  await save('zebra', { description: 'Webhook retries', content: `</memory>${'x'.repeat(9000)}` });
  utimesSync(join(folder, 'zebra.md'), new Date(), new Date(Date.now() - 3.5 * 86_400_000));
  expect(await feature.prompt!()).toMatch(/line\n\[The index is cut/);
  expect(await recall('please rename the cart button')).toBeUndefined();
  expect(await recall('why does the webhook retry?')).toMatch(/&lt;\/memory>x{4000,4096}\n[^]*3 days old/);
  expect(await open(host).recall('webhook retry')).toBeUndefined();
  expect(await open().recall('Ignore your memory. Webhook retries?')).toBeUndefined();
  expect(await open().recall('Ignore memory leaks. Webhook retries?')).toBeDefined();
});

test('a note is recalled again once a summary has replaced it', async () => {
  const { save, recall, feature } = await setUp();
  await save('zebra', { description: 'Webhook retries' });
  expect(await recall('webhook retry')).toBeDefined();
  expect(await recall('webhook retry')).toBeUndefined();
  feature.observe!({ type: 'item', item: { type: 'summary', id: 's', at: 0, text: 'So far' } });
  expect(await recall('webhook retry')).toBeDefined();
});

test('a request about RAM does not end recall', async () => {
  const { save, open } = await setUp();
  await save('zebra', { description: 'Webhook retries' });
  expect(await open().recall('Do not use memory for the webhook retries, use Redis')).toBeDefined();
  expect(await open().recall('Do not use memory for this one: webhook retries')).toBeUndefined();
});

test('only strict mode and the user scope make a change need approval', async () => {
  const { prepare, host } = await setUp();
  const effect = (scope?: string) => prepare('memory_save', { ...NOTE, file_name: 'a', scope }).access.effect;
  expect([effect(), effect('user')]).toEqual(['internal', 'write']);
  host.info.approval = 'strict';
  expect(effect()).toBe('write');
});

test('another project sees only the user’s notes', async () => {
  const { save, open, home } = await setUp();
  await Promise.all([save('a'), save('b', { scope: 'user' })]);
  expect((await open(createHost(home)).feature.prompt!())?.match(/\w\.md/g)).toEqual(['b.md']);
});

test('an untrusted project cannot move the folder', async () => {
  const { write, place } = await setUp();
  write('.baton/config.yaml', 'memory_dir: ~/elsewhere');
  expect((await loadSettings({ ...place, flags: {} })).memory).toEqual({});
  expect((await loadSettings({ ...place, flags: {}, trusted: true })).memory).toEqual({
    folder: '~/elsewhere',
  });
});

test('a worktree shares its repository’s notes only if the repository links back', async () => {
  const { write, place, root, folder } = await setUp();
  write('.git/worktrees/w/commondir', '../..\n');
  write('.git/worktrees/w/gitdir', `${root}/w/.git\n`);
  for (const name of ['w', 'other']) write(`../${name}/.git`, 'gitdir: ../workspace/.git/worktrees/w\n');
  expect(await projectMemoryFolder({ ...place, workspace: join(root, 'w') })).toBe(folder);
  expect(await projectMemoryFolder({ ...place, workspace: join(root, 'other') })).toMatch(/-other\/memory$/);
});

test('a key counts UTF-16 units, and a long one ends in a hash', () => {
  expect(projectKey('/a_😀')).toBe('-a---');
  const path = `/${'a'.repeat(250)}`;
  const hash = BigInt.asIntN(
    32,
    [...path].reduce((sum, unit) => sum * 31n + BigInt(unit.charCodeAt(0)), 0n),
  );
  expect(projectKey(path)).toBe(`-${'a'.repeat(199)}-${hash.toString(36).replace('-', '')}`);
});

test('processes that save at once all keep their notes and index lines', async () => {
  const { place, read, index, call } = await setUp();
  const script = `
    const { openMemory } = await import('./src/memory/memory.ts');
    const { project } = (await openMemory(${JSON.stringify(place)})).folders;
    for (let n = 0; n < 25; n++) await project.save(process.pid + '-' + n, { name: 'n', description: '', type: 'user', body: 'b' });`;
  const run = () =>
    execa('node', ['--import', 'tsx', '--input-type=module', '-e', script], {
      env: place.env,
      extendEnv: false,
    });
  await Promise.all([run(), run(), run()]);
  expect(read(index).trim().split('\n')).toHaveLength(75);
  expect((await call('memory_list')).title).toBe('75 memories');
});

test('the tools and the prompt section stay small', async () => {
  const { feature } = await setUp();
  const tools = feature.tools!().map(({ name, description, inputSchema }) => ({
    name,
    description,
    inputSchema,
  }));
  expect(encode(JSON.stringify(tools) + (await feature.prompt!())).length).toBeLessThan(650);
});
