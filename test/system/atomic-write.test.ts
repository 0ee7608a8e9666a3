import * as fs from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { writeAtomically } from '../../src/system/atomic-write.ts';
import { createSandbox } from '../support/sandbox.ts';
import { call, inTurn } from '../support/script.ts';
import { createWorkspace } from '../support/tools.ts';

const textOf = (path) => fs.readFileSync(path, 'utf8');

test('keeps hard links and the mode, and follows a link to a file that is not there yet', async () => {
  const folder = createWorkspace({ file: 'the old text' });
  const [file, twin, link] = ['file', 'twin', 'link'].map((name) => join(folder, name));
  fs.chmodSync(file, 0o751);
  fs.linkSync(file, twin);
  fs.symlinkSync('later', link);
  await writeAtomically(file, 'new');
  await writeAtomically(link, 'made');
  expect([textOf(twin), textOf(join(folder, 'later'))]).toEqual(['new', 'made']);
  expect(fs.statSync(file)).toMatchObject({ nlink: 2, mode: 0o100751 });
  expect(fs.readdirSync(folder)).toEqual(['file', 'later', 'link', 'twin']);
});

test.skipIf(process.getuid() === 0)('obeys the mode of the file, not of its folder', async () => {
  const folder = createWorkspace({ locked: 'old', open: 'old' });
  fs.chmodSync(join(folder, 'locked'), 0o444);
  await expect(writeAtomically(join(folder, 'locked'), 'new')).rejects.toMatchObject({ code: 'EACCES' });
  fs.chmodSync(folder, 0o555);
  await writeAtomically(join(folder, 'open'), 'new').finally(() => fs.chmodSync(folder, 0o755));
  expect(textOf(join(folder, 'open'))).toBe('new');
});

test('removes a draft that was abandoned, and not one in use', async () => {
  const [old, fresh] = ['a', 'b'].map((digit) => `.baton-${digit.repeat(36)}.tmp`);
  const folder = createWorkspace({ [old]: '', [fresh]: '' });
  fs.utimesSync(join(folder, old), 1, 1);
  await writeAtomically(join(folder, 'file'), 'new');
  expect(fs.readdirSync(folder)).toEqual([fresh, 'file']);
});

test.each([[['file']], [['file', 'twin']]])(
  'a kill during an edit leaves %j whole, and no draft',
  async (names) => {
    const sandbox = createSandbox();
    const rest = 'a line of the file\n'.repeat(400_000);
    const file = join(sandbox.workspace, 'file');
    fs.writeFileSync(file, `old\n${rest}`);
    for (const name of names.slice(1)) fs.linkSync(file, join(sandbox.workspace, name));
    await sandbox.useModel(
      inTurn(call('edit', { path: 'file', old_text: 'old', new_text: 'newer' }), () => new Promise(() => {})),
    );
    const baton = sandbox.run(['run', '--yolo', 'go']);
    const watcher = fs.watch(sandbox.workspace, () => baton.kill('SIGKILL'));
    expect((await baton).signal).toBe('SIGKILL');
    watcher.close();
    await expect.poll(() => [`old\n${rest}`, `newer\n${rest}`].includes(textOf(file))).toBe(true);
    await expect.poll(() => fs.readdirSync(sandbox.workspace)).toEqual(names);
    expect(fs.statSync(file).nlink).toBe(names.length);
  },
);
