import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { findRepositoryRoot } from '../../src/system/repository.ts';
import { createWorkspace } from '../support/tools.ts';

test('an empty .git is not a repository', () => {
  const root = createWorkspace({
    '.git/HEAD': 'ref: refs/heads/main',
    'a/.git': '',
    'tree/.git': 'gitdir: ../.git',
  });
  mkdirSync(join(root, 'a/b/.git'), { recursive: true });
  expect(findRepositoryRoot(join(root, 'a/b'))).toBe(root);
  expect(findRepositoryRoot(join(root, 'tree'))).toBe(join(root, 'tree'));
});
