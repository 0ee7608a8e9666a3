import { execFileSync } from 'node:child_process';
import { expect, it } from 'vitest';
import { fileFeature } from '../../../src/tools/files/feature.ts';
import { createHost } from '../../support/host.ts';
import { createWorkspace, toolsOf } from '../../support/tools.ts';

function read(content: string | Buffer, args = {}) {
  const workspace = createWorkspace({ file: content });
  execFileSync('mkfifo', ['pipe'], { cwd: workspace });
  return toolsOf(
    fileFeature(createHost(), workspace, { context: async () => [], keys: () => [] }),
    workspace,
  ).call('read', { path: 'file', ...args });
}

it('numbers lines, whatever the encoding and line ends', async () => {
  expect(await read(Buffer.from('\ufeffé\r\nb\r\n', 'utf16le'))).toMatchObject({
    title: 'file · 2 lines',
    output: '1\té\n2\tb',
  });
});

it('says where the next page starts', async () => {
  expect(await read('a\nb\nc\nd', { offset: 2, limit: 2 })).toMatchObject({
    title: 'file · lines 2–3',
    output: '2\tb\n3\tc\n[More follows: read on with offset 4.]',
  });
});

it('ends a page early rather than lose its middle', async () => {
  const { output } = await read(`${'x'.repeat(5000)}\n`.repeat(100));
  expect(output).toMatch(/\n14\tx+… \[line cut.*\n\[More follows: read on with offset 15\.\]$/);
  expect(output).not.toContain('left out');
});

it('streams a file too large to load', async () => {
  const { output } = await read(`${'éééé.\r\n'.repeat(1_000_000)}the end`, { offset: 1_000_000 });
  expect(output).toBe('1000000\téééé.\n1000001\tthe end');
});

it('passes on an image, known by its content', async () => {
  const png = Buffer.from('89504e470d0a1a0a0000000d49484452', 'hex');
  expect((await read(png)).images).toEqual([{ mediaType: 'image/png', base64: png.toString('base64') }]);
  expect((await read(Buffer.concat([png, Buffer.alloc(4_000_000)]))).output).toContain('over the limit');
});

it('names binary and empty files', async () => {
  expect((await read(Buffer.alloc(2048))).title).toBe('file · binary, 2 KB');
  expect((await read('')).output).toBe('file is empty.');
});

it.each([
  [{ path: 'pipe' }, 'is a named pipe'],
  [{ path: '/dev/null' }, 'is a device'],
  [{ path: '.' }, 'is a folder'],
  [{ path: 'nothing' }, 'does not exist'],
  [{ offset: 5 }, 'has only 1 line'],
])('refuses %j', async (args, message) => {
  expect(await read('a\n', args)).toMatchObject({
    status: 'error',
    output: expect.stringContaining(message),
  });
});
