import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { branchFeature } from '../../src/features/branch.ts';

test('the branch is found at the start, and again after a command', async () => {
  const workspace = mkdtempSync(join(tmpdir(), 'baton-branch-'));
  onTestFinished(() => rmSync(workspace, { recursive: true }));
  const env = { PATH: process.env.PATH };
  const git = (...args) => execFileSync('git', args, { cwd: workspace, env, stdio: 'ignore' });
  git('init', '-b', 'trunk');
  const info = { workspace, branch: undefined };
  const feature = branchFeature({ info, update: (change) => Object.assign(info, change) }, env);
  feature.open();
  await expect.poll(() => info.branch).toBe('trunk');
  git('switch', '-c', 'fix/cart');
  feature.observe({ type: 'item', item: { type: 'tool', name: 'bash' } });
  await expect.poll(() => info.branch).toBe('fix/cart');
});
