import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { createSandbox } from '../support/sandbox.ts';

const projectFile = (path: string) => fileURLToPath(new URL(`../../${path}`, import.meta.url));

function lint(files: Record<string, string>) {
  const sandbox = createSandbox();
  sandbox.write('.oxlintrc.json', readFileSync(projectFile('.oxlintrc.json')));
  for (const [path, source] of Object.entries(files)) sandbox.write(`src/${path}`, source);
  return execa(projectFile('node_modules/.bin/oxlint'), { cwd: sandbox.workspace, reject: false });
}

test.each([
  ['protocol/a.ts', '../config/b.ts'],
  ['tools/deep/a.ts', '../../index/b.ts'],
  ['agents/a.ts', '../session/b.ts'],
  ['session/a.ts', '../tui/b.ts'],
  ['tui/a.tsx', '../store/b.ts'],
  ['cli/a.ts', 'ink'],
  ['session/a.ts', 'react/jsx-runtime'],
])('%s may not import %s', async (file, target) => {
  const result = await lint({ [file]: `await import('${target}');` });

  expect(result).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('no-restricted-imports') });
});

test('a cycle fails', async () => {
  const result = await lint({ 'tools/a.ts': `import './b.ts';`, 'tools/b.ts': `import './a.ts';` });

  expect(result).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('no-cycle') });
});

test('imports that point down pass', async () => {
  const result = await lint({
    'cli/a.ts': `import '../tui/a.tsx'; import '../session/a.ts';`,
    'tui/a.tsx': `export { render } from 'ink'; import '../protocol/a.ts';`,
    'session/a.ts': `import '../agents/a.ts'; import '../store/a.ts';`,
  });

  expect(result.exitCode).toBe(0);
});
