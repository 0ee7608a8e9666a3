import { readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { version } from '../../package.json';
import { FOR_WAITING } from '../../src/system/v8-flags.ts';
import { createSandbox } from '../support/sandbox.ts';

const filesIn = (folder: string) => readdirSync(folder).map((name) => join(folder, name));

function withoutCache() {
  const sandbox = createSandbox();
  delete sandbox.env.XDG_CACHE_HOME;
  return sandbox;
}

test('the first run writes a code cache that the second run accepts', async () => {
  const sandbox = withoutCache();
  const inodes = () => filesIn(join(sandbox.home, '.cache/baton/code')).map((file) => statSync(file).ino);
  await sandbox.run(['--version']);
  const written = inodes();

  expect((await sandbox.run(['--version'])).stdout).toContain(version);
  expect(written).not.toEqual([]);
  expect(inodes()).toEqual(written);
});

test('this Node knows the flags that a host sets', async () => {
  expect(await execa(process.execPath, [...FOR_WAITING, '-p', '1'])).toMatchObject({
    stdout: '1',
    stderr: '',
  });
});

test('a host caches code under its own flags, but not what loads before them', async () => {
  const sandbox = withoutCache();
  await sandbox.useModel(() => ({ text: 'The answer.' }));
  const tagsOf = (chunk) =>
    readdirSync(join(sandbox.home, '.cache/baton/code')).flatMap(
      (name) => new RegExp(`^${chunk}-\\w+\\.js\\.(\\d+)$`).exec(name)?.[1] ?? [],
    );
  await sandbox.run(['run', '--detach', 'hello']);

  await expect.poll(() => tagsOf('host')).toHaveLength(1);
  expect(tagsOf('main')).toHaveLength(1);
  expect(tagsOf('main')).not.toEqual(tagsOf('host'));
});

test('a damaged code cache is replaced', async () => {
  const sandbox = createSandbox();
  sandbox.env.BATON_HOME = join(sandbox.root, 'portable');
  await sandbox.run(['--version']);
  const files = filesIn(join(sandbox.env.BATON_HOME, 'cache/code'));
  for (const file of files) writeFileSync(file, 'damaged');

  expect((await sandbox.run(['--version'])).stdout).toContain(version);
  expect(files.map((file) => readFileSync(file, 'utf8'))).not.toContain('damaged');
});

test('a cache folder that cannot be written goes unmentioned', async () => {
  const sandbox = createSandbox();
  sandbox.env.XDG_CACHE_HOME = sandbox.write('not-a-folder', '');

  expect(await sandbox.run(['--version'])).toMatchObject({ exitCode: 0, stderr: '' });
});

test('a Node that cannot require ES modules is told what baton needs', async () => {
  const result = await createSandbox().run([], { env: { NODE_OPTIONS: '--no-experimental-require-module' } });

  expect(result).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('needs Node.js 20.19') });
});
