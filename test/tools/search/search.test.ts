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
