import { join } from 'node:path';
import { expect, test } from 'vitest';
import { firstUnaffected } from '../support/global-setup.ts';
import { groupTests } from '../support/test-groups.ts';
import { createWorkspace } from '../support/tools.ts';

test('a test is quick unless something that it imports can start a process', () => {
  const root = createWorkspace({
    'src/git.ts': `import { execa } from 'execa';`,
    'src/lazy.ts': `export const load = () => import('./git.ts');`,
    'src/pure.ts': `import type { Git } from './git.ts';\nimport './pure.ts';`,
    'test/pure.test.ts': `import { pure } from '../src/pure.ts';`,
    'test/deep/lazy.test.tsx': `import { load } from '../../src/lazy.ts';`,
    'test/mocked.test.ts': `vi.${'mock'}('node:fs');`,
  });

  expect(groupTests(root)).toEqual({
    quick: ['test/pure.test.ts'],
    process: ['test/deep/lazy.test.tsx'],
    isolated: ['test/mocked.test.ts'],
  });
});

test.each(['.git/HEAD', '.gitignore', 'AGENTS.md'])(
  'a temporary folder below a %s is passed over',
  (file) => {
    const root = createWorkspace({ [`above/${file}`]: '', 'above/tmp/file': '', 'clean/file': '' });
    const [affected, clean] = [join(root, 'above/tmp'), join(root, 'clean')];

    expect(firstUnaffected([affected, join(root, 'missing'), clean])).toBe(clean);
    expect(() => firstUnaffected([affected])).toThrow(join(root, 'above', file.split('/')[0]));
  },
);
