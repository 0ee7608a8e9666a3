import { chmodSync, renameSync, statSync, symlinkSync, utimesSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { relative } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { searchNames } from '../../src/permissions/sandbox/name-search.ts';
import { createSandbox } from '../support/sandbox.ts';

vi.mock('node:fs/promises', async (original) => {
  const fs = await original<typeof import('node:fs/promises')>();
  return { ...fs, readdir: vi.fn(fs.readdir) };
});

function tree(...files) {
  const { workspace: root, write } = createSandbox();
  for (const file of files) write(file, '');
  const search = async (depth?) => {
    const { paths, closed } = await searchNames({ root, names: ['.envrc', '*.p?m'], depth });
    return [...paths, ...closed].map((path) => relative(root, path)).toSorted();
  };
  return { root, write, search };
}

test('names match at any depth and in any case, through no link', async () => {
  const { root, search } = tree('é/.ENVRC', 'é/b/\n.pem', 'xenvrc', '../home/c.pem');
  symlinkSync('../home', `${root}/link`);
  expect(await search()).toEqual(['é/.ENVRC', 'é/b/\n.pem']);
  expect(await search(2)).toEqual(['é/.ENVRC']);
});

test('only folders that changed are listed again, even with their time set back', async () => {
  const { root, write, search } = tree('a/b/x', 'c/d/.envrc', 'e/x');
  utimesSync(`${root}/a/b`, 1, 1);
  const clock = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 60_000);
  onTestFinished(() => clock.mockRestore());
  await search();
  vi.mocked(readdir).mockClear();
  expect(await search()).toEqual(['c/d/.envrc']);
  expect(readdir).not.toHaveBeenCalled();

  // Past the tick of the file system's clock, as a settled folder would be.
  const changed = (path) => statSync(`${root}/${path}`).ctimeMs;
  await vi.waitUntil(() => (write('e/x', ''), changed('e/x') > changed('a/b')));
  write('a/b/.envrc', '');
  utimesSync(`${root}/a/b`, 1, 1);
  renameSync(`${root}/c/d`, `${root}/c/f`);
  expect(await search()).toEqual(['a/b/.envrc', 'c/f/.envrc']);
  expect(readdir).toHaveBeenCalledTimes(3);
});

test('a folder that cannot be listed is named', async () => {
  const { root, search } = tree('a/x');
  chmodSync(`${root}/a`, 0o300);
  onTestFinished(() => chmodSync(`${root}/a`, 0o700));
  expect(await search()).toEqual(['a']);
});
