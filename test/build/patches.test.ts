import { expect, test } from 'vitest';
import { build } from '../../scripts/build/build.js';
import { PATCHES, patchedCode } from '../../scripts/build/patches.js';
import { createWorkspace } from '../support/tools.ts';

const buildWith = (file: string, pattern: string) =>
  build({ patches: [...PATCHES, { files: [file], edits: [[pattern, '']] }] });

test('a patch for a file that is not bundled fails the build', async () => {
  await expect(buildWith('ink/build/renamed.js', 'import')).rejects.toThrow('has no ink/build/renamed.js');
});

test('a patch whose text has gone fails the build', async () => {
  await expect(buildWith('ink/build/ink.js', 'some old line')).rejects.toThrow(
    'some old line is no longer in',
  );
});

test('a patch reaches neither baton’s source nor a library of a like name', () => {
  const paths = ['src/ink/build/renderer.js', 'node_modules/pink/build/renderer.js'];
  const root = createWorkspace(Object.fromEntries(paths.map((path) => [path, 'export {};'])));

  for (const path of paths) expect(patchedCode(`${root}/${path}`)).toBeUndefined();
});
