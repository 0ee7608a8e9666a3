import { chmodSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { expect, test } from 'vitest';
import { Attachments } from '../../../src/cli/composer/attachments.ts';
import { PNG } from '../../support/images.ts';
import { createWorkspace } from '../../support/tools.ts';

function open(files, env = (_folder) => ({})) {
  const folder = createWorkspace(files);
  return { folder, attachments: new Attachments({ HOME: folder, ...env(folder) }, folder) };
}
const LABEL = expect.stringMatching(/^\[Image: .*png #\w{4}\]$/);

test('takes a path however a terminal writes it', async () => {
  const { folder, attachments } = open({ 'my shot.png': PNG, "it's.png": PNG, '1\u202fPM.png': PNG });
  const path = join(folder, 'my shot.png');
  const forms = [path, `'${path}' `, `"${path}"`, path.replace(' ', '\\ '), `${pathToFileURL(path)}\r\n`];
  for (const pasted of [...forms, '~/my shot.png', String.raw`'it'\''s.png'`, "it's.png"])
    expect(await attachments.fromPaste(pasted), pasted).toEqual([LABEL]);
  expect(await attachments.fromPaste(`'${path}' 1\u202fPM.png`)).toEqual([LABEL, LABEL]);
  expect(await attachments.fromPaste(`look at '${path}'`)).toEqual([]);
  expect(await attachments.fromPaste('gone.png')).toEqual([]);
});

test('keeps the bytes from when the image was attached', async () => {
  const { folder, attachments } = open({ 'a.png': PNG });
  const [label] = await attachments.fromPaste('a.png');
  rmSync(join(folder, 'a.png'));
  expect((await attachments.resolve({ text: `see ${label}` })).images).toMatchObject([
    { base64: PNG.toString('base64') },
  ]);
  expect(await attachments.resolve({ text: 'see' })).toEqual({ text: 'see' });
});

test('attaches only the mentions that were typed and exist', async () => {
  const { attachments } = open({ 'a.png': PNG, 'b.png': PNG });
  const typed = 'turn @a.png, into @new.png';
  const { text, images } = await attachments.resolve({ text: `${typed} @b.png`, typed });
  expect(images).toHaveLength(1);
  expect(text).toBe(`turn ${images[0].label}, into @new.png @b.png`);
});

test('says what is wrong', async () => {
  const { attachments } = open({ 'a.png': 'text', 'folder/a': '' });
  await expect(attachments.fromFlags(['a.png'])).rejects.toThrow('a.png is not a PNG');
  await expect(attachments.fromFlags(['b.png'])).rejects.toThrow('b.png does not exist');
  await expect(attachments.fromFlags(['folder'])).rejects.toThrow('is a folder');
  await expect(attachments.resolve({ text: '[Image: old.png #abcd]' })).rejects.toThrow('no longer attached');
});

test.runIf(process.platform === 'linux')('reads the clipboard', async () => {
  const { folder, attachments } = open({ 'a.png': PNG, xclip: '#!/bin/sh\n/bin/cat ~/a.png' }, (PATH) => ({
    PATH,
    DISPLAY: ':9',
  }));
  await expect(attachments.fromClipboard()).rejects.toThrow('install xclip');
  chmodSync(join(folder, 'xclip'), 0o755);
  expect(await attachments.fromClipboard()).toMatch(/^\[Image: clipboard #/);
  rmSync(join(folder, 'a.png'));
  await expect(attachments.fromClipboard()).rejects.toThrow('holds no image');
});
