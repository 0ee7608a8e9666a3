import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { createSandbox } from '../../support/sandbox.ts';

const projectFile = (path) => fileURLToPath(new URL(`../../../${path}`, import.meta.url));

function lint(names, element) {
  const sandbox = createSandbox();
  sandbox.write('.oxlintrc.json', readFileSync(projectFile('.oxlintrc.json')));
  sandbox.write('src/tui/a.tsx', `import { ${names} } from 'ink';\nexport const a = ${element};`);
  return execa(projectFile('node_modules/.bin/oxlint'), { cwd: sandbox.workspace, reject: false });
}

test.each([
  ['Text', '<Text color="red">a</Text>', 'forbid-component-props'],
  ['Text', '<Text bold>a</Text>', 'forbid-component-props'],
  ['Text', '<Text wrap="truncate">a</Text>', 'forbid-component-props'],
  ['Text', '<Text {...{ bold: true }}>a</Text>', 'jsx-props-no-spreading'],
  ['Static', '<Static items={[]} style={{}} />', 'forbid-component-props'],
  ['Box', '<Box padding={1} />', 'no-restricted-imports'],
  ['Transform', '<Transform />', 'no-restricted-imports'],
])('%s: %s, which the renderer would ignore, fails the lint', async (names, element, rule) => {
  expect(await lint(names, element)).toMatchObject({ exitCode: 1, stdout: expect.stringContaining(rule) });
});

test('what the renderer draws passes', async () => {
  const result = await lint(
    'Static, Text',
    '<Static items={[]}>{(row) => <Text key={row}>{row}</Text>}</Static>',
  );
  expect(result.exitCode).toBe(0);
});

test('Ink is pinned, since parts of it are replaced by file name', () => {
  const { devDependencies } = JSON.parse(readFileSync(projectFile('package.json'), 'utf8'));
  expect(devDependencies.ink).toMatch(/^\d+\.\d+\.\d+$/);
});
