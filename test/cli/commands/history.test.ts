import { appendFileSync, readFileSync, rmSync } from 'node:fs';
import { expect, test } from 'vitest';
import { claudeChat, claudeRecord, createStores, jsonl } from '../../index/stores.ts';

test('index reports what it read, and names what it could not', async () => {
  const { run, writeClaude } = createStores();
  const source = writeClaude('a', [...claudeChat(['apples']), '{damaged']);
  const problems = [{ source, reason: 'skipped 1 unreadable line' }];
  expect(JSON.parse((await run(['index', '--json'])).stdout)).toEqual({ sessions: 1, updated: 1, problems });
  expect((await run(['index'])).stdout).toBe('1 session in the index, nothing new.');
});

test('show prints inert Markdown or JSON, from the index once the transcript is gone', async () => {
  const { run, writeClaude } = createStores();
  const call = { type: 'tool_use', id: 'c', name: 'Bash', input: { command: 'ls' } };
  const file = writeClaude('abc', claudeChat(['red \u001b[31mapples\u009d', [call]]));
  const markdown =
    '# red apples\n\nclaude:abc · /projects/shop\n\n## User\n\nred apples\n\n## Assistant\n\n- **Bash** ls';
  expect((await run(['show', 'claude:ab'])).stdout).toBe(markdown);
  rmSync(file);
  expect(await run(['show', 'ab'])).toMatchObject({
    stdout: markdown,
    stderr: expect.stringContaining('copy'),
  });

  const { stdout } = await run(['show', 'abc', '--json']);
  expect(stdout).not.toContain('\u009d');
  expect(JSON.parse(stdout)).toMatchObject({
    id: 'abc',
    items: [{ text: 'red \u001b[31mapples\u009d' }, {}],
  });
});

test.each([
  ['ab', 1, 'any of 2 sessions'],
  ['claude:zz', 1, 'no session claude:zz'],
  ['clod:ab', 2, 'Choose from'],
  ['claude:', 2, 'agent:id'],
])('forget %s is refused, and forgets none of the others named', async (name, exitCode, advice) => {
  const { run, writeClaude, ids } = createStores();
  for (const id of ['abc', 'abd']) writeClaude(id, claudeChat([`apples ${id}`]));
  expect(await run(['forget', 'abc', name])).toMatchObject({
    exitCode,
    stderr: expect.stringContaining(advice),
  });
  expect(ids('')).toHaveLength(2);
});

test('a forgotten session leaves no trace in the files, and stays gone when its transcript grows', async () => {
  const { run, writeClaude, refresh, ids, paths } = createStores();
  const file = writeClaude('abc', claudeChat(['zanzibar']));
  writeClaude('kept', claudeChat(['apples']));
  refresh();
  const transcript = readFileSync(file, 'utf8');
  const onDisk = () => ['', '-wal'].some((end) => readFileSync(paths.indexDb + end).includes('anzibar'));

  expect(await run(['forget', 'claude:abc'])).toMatchObject({ exitCode: 0, stderr: '' });
  expect([onDisk(), readFileSync(file, 'utf8')]).toEqual([false, transcript]);
  appendFileSync(file, jsonl([claudeRecord('user', 'r1', 'r0', 'more')]));
  expect([refresh().updated, ids(''), ids('apples')]).toEqual([0, ['kept'], ['kept']]);
});
