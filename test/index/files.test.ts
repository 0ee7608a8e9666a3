import { appendFileSync, mkdirSync, rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { saveWorktree } from '../../src/config/worktree-records.ts';
import { editNames } from '../../src/index/edit-names.ts';
import { fileCallOf } from '../../src/index/file-calls.ts';
import { forgetSessions } from '../../src/index/forget.ts';
import { claudeChat, createStores, jsonl } from './stores.ts';

const PATCH = '*** Begin Patch\n*** Update File: a.ts\n@@\n+narwhal\n*** End Patch';

test.each([
  ['Edit', { file_path: 'a.ts', old_string: 'x', new_string: 'narwhal' }],
  ['MultiEdit', { file_path: 'a.ts', edits: [{ old_string: 'narwhal', new_string: '' }] }],
  ['NotebookEdit', { notebook_path: 'a.ts', new_source: 'narwhal' }],
  ['edit', { filePath: 'a.ts', newString: 'narwhal' }],
  ['edit', { path: 'a.ts', edits: [{ newText: 'narwhal' }] }],
  ['write_file', { file_path: 'a.ts', content: 'narwhal' }],
  ['developer__text_editor', { command: 'write', path: 'a.ts', file_text: 'narwhal' }],
  ['apply_patch', { input: PATCH }],
  ['apply_patch', { paths: ['a.ts'], changes: { 'a.ts': { type: 'update', unified_diff: '+narwhal' } } }],
  ['shell', { command: ['apply_patch', PATCH] }],
  ['exec_command', { cmd: `apply_patch <<'EOF'\n${PATCH}\nEOF` }],
  ['Bash', { command: `cat > a.ts <<'EOF'\nnarwhal\ncat > b.ts <<X\nEOF` }],
  ['bash', { command: `cat <<EOF >> "a.ts"\nnarwhal\nEOF` }],
])('%s changes a file and has text: %j', (name, args) => {
  expect(fileCallOf({ name, args })).toMatchObject({ action: 'changed', paths: ['a.ts'] });
  expect(editNames([{ name, args }]).split(' ')).toContain('narwhal');
});

test.each([
  ['Read', { file_path: 'a.ts' }, ['a.ts']],
  ['read_files', { files: [{ path: 'a.ts' }, 'b.ts'] }, ['a.ts', 'b.ts']],
  ['str_replace_editor', { command: 'view', path: 'a.ts' }, ['a.ts']],
  ['shell', { command: "cd src && sed -n '1,9p' a.ts", workdir: '/shop' }, ['/shop/src/a.ts']],
  ['Grep', { path: 'a.ts' }, undefined],
  ['TodoWrite', { todos: [{ content: 'a.ts' }] }, undefined],
  ['bash', { command: 'cat $FILE; cat a*.ts' }, undefined],
  ['mcp__github__create_or_update_file', { repo: 'shop', path: 'a.ts' }, undefined],
])('%s changes nothing: %j', (name, args, paths) => {
  expect(fileCallOf({ name, args })).toEqual(paths && { action: 'read', paths, texts: [] });
});

test('the names of an edit are bounded, keep the telling ones, and hold no secrets', () => {
  const write = (path, content) => editNames([{ name: 'write', args: { path, content } }]);
  const filler = Array.from({ length: 5000 }, (_, n) => `v${n}x`).join(' ');
  const names = write('a.ts', `${filler} reconcileNarwhal password = "hunter22x"`);
  expect(names.length).toBeLessThanOrEqual(4000);
  expect(names).toContain('reconcileNarwhal');
  expect(names).not.toContain('hunter');
  expect(write('app/.env.local', 'DSN=correcthorse')).toBe('');
});

const call = (name, input) => [{ type: 'tool_use', id: 'c', name, input }];
const result = (is_error) => [{ type: 'tool_result', tool_use_id: 'c', content: '', is_error }];

function shop() {
  const stores = createStores();
  const here = join(stores.home, 'shop');
  stores.write(join(here, '.git/HEAD'), '');
  stores.write(join(here, 'src/tax.ts'), '');
  const find = (file, more = {}) => stores.search('', { file, here, ...more });
  let day = 0;
  const session = (id, name, file_path, { cwd = here, failed = false, said = 'go', content = '' } = {}) => {
    const timestamp = new Date(Date.UTC(2026, 0, ++day)).toISOString();
    const chat = [said, call(name, { file_path, content }), result(failed)];
    stores.writeClaude(id, claudeChat(chat, { cwd, timestamp }));
  };
  return { ...stores, here, find, session, found: (...args) => find(...args).map(({ id }) => id) };
}

test('a name in an edit is found, below a session that talked about it', () => {
  const { session, writeClaude, refresh, ids, search } = shop();
  writeClaude('said', claudeChat(['go', 'I would call it narwhal'], { timestamp: '2025-01-01' }));
  session('wrote', 'Write', 'a.py', { content: 'def reconcile_narwhal(): pass' });
  refresh();
  expect(search('reconcile_narwhal')).toMatchObject([{ id: 'wrote', highlights: [expect.anything()] }]);
  expect(ids('narwhal')).toEqual(['said', 'wrote']);
});

test('a patch in a command counts as an edit, and one that Codex could not apply is no change', () => {
  const { writeClaude, refresh, ids, found, here } = shop();
  const patch = call('Bash', { command: `apply_patch <<'EOF'\n${PATCH}\nEOF` });
  const unapplied = [{ ...result(false)[0], content: 'apply_patch verification failed: no such line' }];
  writeClaude(
    'said',
    claudeChat(['go', `A narwhal. ${'And so on. '.repeat(20)}`], { timestamp: '2025-01-01' }),
  );
  writeClaude('patched', claudeChat(['go', patch, result(false)], { cwd: here }));
  writeClaude('failed', claudeChat(['try', patch, unapplied], { cwd: here }));
  refresh();
  expect(ids('narwhal')).toEqual(['said', expect.any(String), expect.any(String)]);
  expect(found('a.ts')).toEqual(['patched']);
});

test('changes come before reads, and a failed edit is neither', () => {
  const { session, refresh, find, found, here } = shop();
  session('first', 'Edit', 'src/tax.ts', { said: 'rounding' });
  session('second', 'Write', join(here, 'src/tax.ts'));
  session('reader', 'Read', './src/tax.ts', { said: 'rounding rounding' });
  session('refused', 'Edit', 'src/tax.ts', { failed: true });
  session('other', 'Edit', 'src/syntax.ts', { said: 'rounding' });
  refresh();
  expect(found('src/tax.ts')).toEqual(['second', 'first', 'reader']);
  expect(found('src/tax.ts', { text: 'rounding' })).toEqual(['first', 'reader']);
  expect(found('src/tax.ts', { since: Date.UTC(2026, 0, 2), limit: 1 })).toEqual(['second']);
  expect(found('src/tax.ts', { agent: 'codex' })).toEqual([]);
  expect(find('src/tax.ts')[0].file).toEqual({
    path: join(here, 'src/tax.ts'),
    action: 'changed',
    at: Date.UTC(2026, 0, 2),
    others: 0,
  });
});

test('a file is found however it is named', () => {
  const { session, refresh, found, here, home } = shop();
  symlinkSync(here, join(home, 'link'));
  mkdirSync(join(here, 'docs'));
  session('linked', 'Edit', '../src/tax.ts', { cwd: join(home, 'link/docs') });
  session('elsewhere', 'Edit', 'src/tax.ts', { cwd: '/gone/blog' });
  refresh();
  const names = [
    'src/tax.ts',
    './src//tax.ts',
    '~/shop/src/tax.ts',
    join(home, 'link/src/tax.ts'),
    'src/',
    '.',
  ];
  for (const name of names) expect(found(name), name).toEqual(['linked']);
  for (const name of ['../src/tax.ts', 'src/tax.ts'])
    expect(found(name, { here: join(here, 'docs') }), name).toEqual(['linked']);
  expect(found('tax.ts')).toEqual(['elsewhere', 'linked']);
  expect(found('blog/src/tax.ts')).toEqual(['elsewhere']);
  expect(found('src/ta', { asYouType: true })).toContain('linked');
  for (const name of ['ax.ts', 'src/ta', './tax.ts', 'src/t_x.ts', '%', '*', `'" OR 1 --`])
    expect(found(name), name).toEqual([]);
  expect(() => found(' ')).toThrow('such as src/tax.ts');
});

test('a worktree’s copy stands for the project’s file, even once the worktree is forgotten', async () => {
  const { session, refresh, found, here, paths, home, write } = shop();
  const live = join(home, 'hotfix');
  write(join(live, '.git'), `gitdir: ${here}/.git/worktrees/hotfix\n`);
  session('live', 'Edit', 'src/tax.ts', { cwd: live });
  const [root, removed] = ['shop-fix', 'shop-old'].map((name) => join(paths.dataDir, 'worktrees', name));
  const record = { name: 'fix', branch: 'b', mark: '', start: '', temporary: false, prepared: true };
  await saveWorktree(paths, { ...record, project: here, repository: here, root, workspace: root });
  session('recorded', 'Edit', 'src/tax.ts', { cwd: root });
  session('removed', 'Edit', 'src/tax.ts', { cwd: removed });
  session('claude', 'Edit', 'src/tax.ts', { cwd: join(here, '.claude/worktrees/x') });
  session('deeper', 'Edit', 'lib/src/tax.ts', { cwd: removed });
  refresh();
  expect(found('src/tax.ts')).toEqual(['claude', 'removed', 'recorded', 'live']);
  expect(found('./src/tax.ts', { here: live })).toContain('claude');
});

test('an edit that is refused after it was indexed stops being a change', () => {
  const { writeClaude, refresh, found, here, home } = shop();
  const chat = claudeChat(['go', call('Edit', { file_path: 'src/tax.ts' }), result(true)], { cwd: here });
  writeClaude('a', chat.slice(0, 2));
  refresh();
  expect(found('src/tax.ts')).toEqual(['a']);
  appendFileSync(join(home, '.claude/projects/shop/a.jsonl'), jsonl(chat.slice(2)));
  refresh();
  expect(found('src/tax.ts')).toEqual([]);
});

test('a session indexed before files were gets them from its stored calls, until it is forgotten', () => {
  const { session, refresh, found, db, home } = shop();
  session('gone', 'Edit', 'src/tax.ts');
  refresh();
  db.exec('DELETE FROM file_uses; INSERT INTO missing_file_uses SELECT key FROM sessions');
  rmSync(join(home, '.claude/projects/shop/gone.jsonl'));
  refresh();
  expect(found('src/tax.ts')).toEqual(['gone']);
  forgetSessions(db, [{ agent: 'claude', id: 'gone' }]);
  expect(db.prepare('SELECT * FROM file_uses').all()).toEqual([]);
});

test('only agents that have sessions are listed', () => {
  const { session, refresh, searcher } = shop();
  session('a', 'Read', 'a.ts');
  refresh();
  expect(searcher.agents()).toEqual(['claude']);
});
