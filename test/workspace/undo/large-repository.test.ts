import { existsSync, readdirSync } from 'node:fs';
import Sqlite from 'better-sqlite3';
import { afterEach, expect, test, vi } from 'vitest';
import { ODD_BYTE } from '../../support/platform.ts';
import { createWorkspace, revertAll, TURN } from './support.ts';

vi.setConfig({ testTimeout: 60_000 });
afterEach(() => void vi.useRealTimers());

const COMMIT =
  'git add -A 2>&1; git -c user.name=a -c user.email=a@example.com commit -qm a; git repack -adq';

/** Long names make the index large with few files. */
function largeRepository(prepare = ':', afterCommit = ':', init = '') {
  const workspace = createWorkspace();
  for (let at = 0; at < 1000; at++) workspace.sandbox.write(`bulk/${'n'.repeat(220)}${at}`, `${at}`);
  workspace.shell(`git init -q ${init}; mkdir -p src/deep; echo a > src/a; echo b > src/deep/b; echo c > c
    ${prepare}; ${COMMIT}; ${afterCommit}`);
  // Files that changed in the last two seconds are never left to git.
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 5000 });

  function expectUndone(command, { folder = undefined, isKilled = false } = {}) {
    const before = workspace.tree();
    let tracker = workspace.open(folder);
    tracker.watchWorkspace(TURN);
    workspace.shell(command);
    expect(workspace.tree()).not.toBe(before);
    if (isKilled) tracker = workspace.open(folder);
    else tracker.record();
    expect(revertAll(tracker).left).toEqual([]);
    expect(workspace.tree()).toBe(before);
  }

  function copies() {
    const folder = `${workspace.dataDir}/undo`;
    const database = new Sqlite(`${folder}/${readdirSync(folder).find((name) => name.endsWith('.db'))}`);
    const count = database.prepare('SELECT count(*) FROM blobs').pluck().get();
    database.close();
    return count;
  }
  return { ...workspace, expectUndone, copies };
}

test('clean files are not copied, yet come back exactly whatever git did to their blobs', () => {
  const { expectUndone, copies } = largeRepository(
    String.raw`git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'
    printf '* text=auto\nrot filter=rot\nid ident\nwide working-tree-encoding=UTF-16LE\n' > .gitattributes
    printf 'a\r\nb\n' > mixed; echo abc > rot; echo '$Id: 1 $' > id; printf 'a\0' > wide; echo s > secret
    chmod 600 secret; chmod 700 src/deep; echo x > tool; chmod +x tool; ln -s c link; echo o > $'odd\n${ODD_BYTE}'
    echo k | tee skipped assumed dirty gone; echo '*.log' > .gitignore; echo l > kept.log; git add -f kept.log
    git init -q inner; (cd inner; echo i > i; ${COMMIT})`,
    `git update-index --skip-worktree skipped; git update-index --assume-unchanged assumed
    echo mine | tee skipped assumed dirty untracked; rm gone; mkdir empty`,
  );
  expectUndone(`rm -r src link odd* secret empty; chmod 644 tool; ln -s bulk src; rm c; mkdir c; echo n > c/n
    echo new | tee mixed rot id wide skipped assumed dirty gone untracked kept.log inner/i bulk/new`);
  expect(copies()).toBeLessThan(50);
});

test('a change in the second of the commit, with the same size and time, is seen', () => {
  largeRepository().expectUndone('cp -p c ../stamp; echo d > c; touch -r ../stamp c');
});

test.each([
  ['commits', `echo new > c; git rm -qr src; ${COMMIT}`],
  [
    'prunes',
    'git rm -qr src; git update-ref -d HEAD; git reflog expire --expire=all --all; git gc -q --prune=now',
  ],
  ['deletes the repository', 'rm -rf .git src'],
])('a command that %s is undone', (_, command) => largeRepository().expectUndone(command));

test('a repository that was replaced between turns is not relied on', () => {
  const { shell, expectUndone } = largeRepository();
  expectUndone('echo new > c');
  shell(`rm -rf .git; git init -q; echo src > .git/info/exclude; ${COMMIT}; : > .git/info/exclude`);
  expectUndone('rm -r src');
});

test.each([
  ['a split index', 'git update-index --split-index', ''],
  ['a sparse index', 'git sparse-checkout set --sparse-index bulk', ''],
  ['SHA-256', ':', '--object-format=sha256'],
])('%s is leaned on too, after a kill as well', (_, afterCommit, init) => {
  const { expectUndone, copies } = largeRepository(':', afterCommit, init);
  expectUndone('rm c bulk/*77', { isKilled: true });
  expect(copies()).toBeLessThan(50);
});

test('a workspace may be a folder of the repository', () => {
  const { sandbox, expectUndone, copies } = largeRepository();
  expectUndone('rm bulk/*77; echo n > bulk/new', { folder: `${sandbox.workspace}/bulk` });
  expect(copies()).toBeLessThan(50);
});

test('the repository is not written to, and starts no program', () => {
  const { sandbox, shell, expectUndone, copies } = largeRepository(
    "echo 'c filter=x diff=x' > .gitattributes",
    `printf '#!/bin/sh\\ntouch "$HOME/ran"\\n' > .git/hooks/post-index-change; chmod +x .git/hooks/post-index-change
    for key in core.fsmonitor filter.x.clean filter.x.process diff.x.textconv diff.external core.pager; do
      git config $key "touch ${'$'}HOME/ran"; done`,
  );
  const state = () => shell("find .git -printf '%p %s %T@ %C@\\n'");
  const before = state();
  expectUndone('echo d | tee c src/a');
  expect([state(), existsSync(`${sandbox.home}/ran`)]).toEqual([before, false]);
  expect(copies()).toBeLessThan(50);
});
