import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { searchFeature } from '../../../src/tools/search/feature.ts';
import { createWorkspace, toolsOf } from '../../support/tools.ts';

function setUp(files = {}) {
  const workspace = createWorkspace({
    '.gitignore': 'vendor/\nbuilt.ts\n',
    '.git/config': 'needle',
    '.github/ci.yml': 'needle\r\n',
    'built.ts': 'needle',
    'vendor/lib/v.ts': 'needle',
    'src/a.ts': 'hay\nneedle --flag\n',
    'src/[id]/b.tsx': 'Needle',
    ...files,
  });
  return { ...toolsOf(searchFeature(workspace), workspace), workspace };
}

it.each([
  [{ pattern: '**/*' }, '.github/ci.yml .gitignore src/[id]/b.tsx src/a.ts'],
  [{ pattern: '*.{ts,tsx}' }, 'src/[id]/b.tsx src/a.ts'],
  [{ pattern: 'src/*' }, 'src/a.ts'],
  [{ pattern: './src/a.ts' }, 'src/a.ts'],
  [{ pattern: 'src/[id]/*' }, 'src/[id]/b.tsx'],
  [{ pattern: '../.github/*', path: 'src' }, '.github/ci.yml'],
  [{ pattern: '*.ts', path: 'vendor' }, 'vendor/lib/v.ts'],
])('glob %j lists %s', async (args, files) => {
  expect((await setUp().call('glob', args)).output.split('\n')).toEqual(files.split(' '));
});

it('declares the folder that a glob really lists', () => {
  const { prepare, workspace } = setUp();
  expect(prepare('glob', { pattern: '../*' }).access.paths).toEqual([join(workspace, '..')]);
  expect(prepare('glob', { pattern: '/srv/**' }).access.paths).toEqual(['/srv']);
});

it.each([
  [{ pattern: 'needle' }, '.github/ci.yml:1:needle\nsrc/a.ts:2:needle --flag'],
  [{ pattern: 'needle$' }, '.github/ci.yml:1:needle'],
  [{ pattern: '--flag', path: 'src/a.ts' }, 'src/a.ts:2:needle --flag'],
  [{ pattern: '(?i)needle', glob: '*.{ts,tsx}' }, 'src/[id]/b.tsx:1:Needle\nsrc/a.ts:2:needle --flag'],
  [{ pattern: '(?i)needle', path: 'src', glob: 'src/*.ts' }, 'src/a.ts:2:needle --flag'],
  [{ pattern: 'needle', glob: '!*.ts' }, '.github/ci.yml:1:needle'],
  [{ pattern: 'needle(?= )' }, 'src/a.ts:2:needle --flag'],
  [{ pattern: 'needle', path: 'vendor' }, 'vendor/lib/v.ts:1:needle'],
])('grep %j', async (args, output) => {
  expect((await setUp().call('grep', args)).output).toBe(output);
});

it('tells no match from a bad pattern, a wrong path and a binary file', async () => {
  const { call } = setUp({ blob: 'needle\0' });
  expect(await call('grep', { pattern: 'absent' })).toMatchObject({
    status: 'ok',
    title: '"absent" · 0 matches',
  });
  expect(await call('grep', { pattern: 'a(' })).toMatchObject({
    status: 'error',
    output: expect.stringContaining('unclosed group'),
  });
  expect((await call('grep', { pattern: 'a', path: 'lib' })).output).toContain('does not exist');
  expect((await call('glob', { pattern: 'lib/*' })).output).toContain('no folder lib');
  expect((await call('grep', { pattern: 'needle', path: 'blob' })).output).toBe('blob: binary file matches');
});

it('bounds its results, and says so', async () => {
  const many = Object.fromEntries(Array.from({ length: 300 }, (_, n) => [`many/${n}`, 'pin\n'.repeat(50)]));
  const { call } = setUp({ ...many, long: `nail${'x'.repeat(100_000)}` });
  const grep = await call('grep', { pattern: 'pin' });
  expect(grep.title).toBe('"pin" · 200+ matches');
  expect(grep.output.split('\n')).toHaveLength(201);
  const glob = await call('glob', { pattern: 'many/*' });
  expect(glob).toMatchObject({ title: 'many/* · 300 files', output: expect.stringContaining('Narrow') });
  expect((await call('grep', { pattern: 'nail' })).output.length).toBeLessThan(400);
});

it('gives an ignore file above the repository no say in it', async () => {
  const above = createWorkspace({ '.gitignore': '*\n', 'app/.git/HEAD': 'ref', 'app/a.py': 'needle' });
  const { call } = toolsOf(searchFeature(above), join(above, 'app'));
  expect((await call('grep', { pattern: 'needle' })).output).toBe('a.py:1:needle');
  expect((await call('glob', { pattern: '*.py' })).output).toBe('a.py');
});

it('names ignored and binary files when it finds nothing', async () => {
  const { output } = await setUp({ blob: '\0absent' }).call('grep', { pattern: 'absent' });
  expect(output).toMatch(/^No matches.\n.*ignored: vendor, built.ts; binary: blob]$/);
});

it.each(['grep', 'glob'])('%s names links that lead out, and what it could not read', async (tool) => {
  const { call, workspace } = setUp({ 'locked/a': '' });
  symlinkSync(createWorkspace({ 'far.ts': 'needle' }), join(workspace, 'src/shared'));
  symlinkSync('a.ts', join(workspace, 'src/near.ts'));
  chmodSync(join(workspace, 'locked'), 0);
  const { output } = await call(tool, { pattern: tool === 'grep' ? 'needle' : '*.ts' });
  chmodSync(join(workspace, 'locked'), 0o700);
  expect(output).toContain(`links: src/shared${process.getuid() === 0 ? '' : '; unreadable: locked'}]`);
});
