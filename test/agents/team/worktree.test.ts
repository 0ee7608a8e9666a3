import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { createWorktree } from '../../../src/workspace/worktrees/create.ts';
import { removeWorktree } from '../../../src/workspace/worktrees/remove.ts';
import { createWorkspace } from '../../support/tools.ts';
import { commitAll, git, initRepository } from './repository.ts';

const env = { PATH: '/usr/bin:/bin' };

function project() {
  const workspace = createWorkspace({ 'src/cart.ts': 'cart', '.gitignore': '.env\nnode_modules/\n' });
  const paths = { dataDir: createWorkspace() };
  const create = (member = 'api', folder = workspace) =>
    createWorktree(`audit/${member}`, { workspace: folder, paths, env });
  return { workspace, create };
}

async function started() {
  const { workspace, create } = project();
  initRepository(workspace);
  const worktree = await create();
  const write = (path: string) => writeFileSync(join(worktree.root, path), 'work');
  return {
    workspace,
    create,
    worktree,
    root: worktree.root,
    write,
    remove: () => removeWorktree(worktree, env),
  };
}

test('a worktree is a checkout on its own branch, and an unused one leaves nothing behind', async () => {
  const { workspace, root, write, remove } = await started();
  expect(git(root, 'branch', '--show-current')).toBe('baton/audit/api');
  expect(git(workspace, 'status', '--porcelain')).toBe('');
  mkdirSync(join(root, 'node_modules'));
  write('node_modules/left-pad.js');
  expect(await remove()).toEqual({ removed: true });
  expect(existsSync(root)).toBe(false);
  expect(git(workspace, 'branch')).toBe('* main');
  expect(await remove()).toEqual({ removed: true });
});

test('names that are taken are numbered, and a member starts in the same subfolder as the lead', async () => {
  const { workspace, create } = await started();
  const [second, third] = [await create(), await create('api', join(workspace, 'src'))];
  expect([second.branch, third.branch]).toEqual(['baton/audit/api-2', 'baton/audit/api-3']);
  expect(third.workspace).toBe(join(third.root, 'src'));
});

test.each(['src/cart.ts', 'notes.md', '.env'])('uncommitted %s is kept and named', async (file) => {
  const { root, write, remove } = await started();
  git(root, 'config', 'status.showUntrackedFiles', 'no');
  write(file);
  expect(await remove()).toEqual({
    removed: false,
    kept: `Kept ${root} and branch baton/audit/api: it holds uncommitted work (${file}).`,
  });
  expect(readFileSync(join(root, file), 'utf8')).toBe('work');
});

test.each(['--assume-unchanged', '--skip-worktree'])('a change hidden by %s is kept', async (flag) => {
  const { root, write, remove } = await started();
  git(root, 'update-index', flag, 'src/cart.ts');
  write('src/cart.ts');
  expect((await remove()).kept).toContain('src/cart.ts');
});

test('a branch is kept until its commits are merged', async () => {
  const { workspace, root, write, remove } = await started();
  write('notes.md');
  commitAll(root);
  expect(await remove()).toEqual({
    removed: true,
    kept: 'Kept branch baton/audit/api: it has 1 unmerged commit.',
  });
  git(workspace, 'merge', 'baton/audit/api');
  expect(await remove()).toEqual({ removed: true });
  expect(git(workspace, 'branch')).toBe('* main');
});

test('commits on a detached HEAD are kept', async () => {
  const { root, remove } = await started();
  git(root, 'switch', '--detach');
  commitAll(root);
  expect(await remove()).toMatchObject({ removed: false, kept: expect.stringContaining('detached') });
});

test('a locked worktree is kept', async () => {
  const { workspace, root, remove } = await started();
  git(workspace, 'worktree', 'lock', root);
  expect(await remove()).toMatchObject({ removed: false, kept: expect.stringContaining('locked') });
});

test('a checked-out submodule is kept, since its commits are stored with the worktree', async () => {
  const { workspace, root, remove } = await started();
  git(root, '-c', 'protocol.file.allow=always', 'submodule', 'add', workspace, 'vendor');
  commitAll(root);
  expect(await remove()).toMatchObject({ removed: false, kept: expect.stringContaining('submodules') });
});

test("the user's own clean worktree at the same path is left alone", async () => {
  const { workspace, root, remove } = await started();
  git(workspace, 'worktree', 'remove', root);
  git(workspace, 'worktree', 'add', '-b', 'mine', root);
  expect((await remove()).kept).toContain('not the worktree that baton created');
  expect(existsSync(root)).toBe(true);
});

test('a worktree whose folder was deleted is forgotten', async () => {
  const { workspace, root, remove } = await started();
  rmSync(root, { recursive: true });
  expect(await remove()).toEqual({ removed: true });
  expect(git(workspace, 'worktree', 'list')).not.toContain(root);
});

test("the repository's hooks do not run", async () => {
  const { workspace, create } = await started();
  mkdirSync(join(workspace, '.git/hooks'), { recursive: true });
  writeFileSync(join(workspace, '.git/hooks/post-checkout'), '#!/bin/sh\ntouch ran\n', { mode: 0o755 });
  expect(existsSync(join((await create()).root, 'ran'))).toBe(false);
});

test('outside git, or with no commit, the error says so', async () => {
  const { workspace, create } = project();
  await expect(create()).rejects.toThrow('is not in a git repository');
  git(workspace, 'init');
  await expect(create()).rejects.toThrow('has no commit yet');
});
