import { setImmediate } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { ChildWorktree } from '../../src/agents/child-worktree.ts';

test('a slow measurement does not replace the one that began after it', async () => {
  const row = { id: 'baton#1', worktree: undefined };
  const host = { work: { list: () => [row], update: (_, change) => Object.assign(row, change) } };
  const slow = Promise.withResolvers();
  const answers = [slow.promise, { uncommitted: 1 }];
  const worktrees = { at: () => ({}), statusOf: async () => answers.shift() };
  const worktree = new ChildWorktree(host, worktrees, { handle: row.id, workspace: '/' }, () => {});

  const measured = Promise.all([worktree.measure(), worktree.measure()]);
  await setImmediate();
  slow.resolve({ uncommitted: 0 });
  await measured;
  expect([row.worktree, worktree.status]).toEqual([{ uncommitted: 1 }, { uncommitted: 1 }]);
});
