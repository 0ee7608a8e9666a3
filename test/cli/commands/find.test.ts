import { expect, test } from 'vitest';
import { createSandbox } from '../../support/sandbox.ts';

test('prints hits as JSON or as text, refreshing unless told not to', async () => {
  const sandbox = createSandbox();
  const { agent, id, workspace } = sandbox.copyHistories().find((sample) => sample.phrase === 'voucher');
  expect(await sandbox.run(['find', '--json', '--no-refresh', 'voucher'])).toMatchObject({
    exitCode: 0,
    stdout: '[]',
  });

  const { stdout } = await sandbox.run(['find', '--json', 'voucher']);
  const [title, snippet] = [expect.stringContaining('voucher'), expect.stringContaining('voucher')];
  const updatedAt = expect.stringMatching(/^2026-/);
  expect(JSON.parse(stdout)).toEqual([{ agent, id, workspace, title, updatedAt, snippet, resumable: true }]);
  expect((await sandbox.run(['find', 'voucher'])).stdout).toContain(`claude:${id} · ~/projects/shop`);
});

test.each([
  ['--limit', '0', 'whole number'],
  ['--since', '2026-02-30', 'or a date'],
  ['--since', 'soon', 'or a date'],
  ['--agent', 'clod', 'claude, codex'],
])('%s %s is a usage error', async (option, value, advice) => {
  const result = await createSandbox().run(['find', option, value]);
  expect(result).toMatchObject({ exitCode: 2, stderr: expect.stringContaining(advice) });
});
