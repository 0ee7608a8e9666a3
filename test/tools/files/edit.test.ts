import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { applyPatch } from 'diff';
import fc from 'fast-check';
import iconv from 'iconv-lite';
import { describe, expect, it } from 'vitest';
import { conceal } from '../../../src/config/conceal.ts';
import { diffTexts } from '../../../src/workspace/diff.ts';
import { fileFeature } from '../../../src/tools/files/feature.ts';
import { createHost } from '../../support/host.ts';
import { createWorkspace, toolsOf } from '../../support/tools.ts';

const KEY = 'made-up-key-0123456789';

function setUp(content: string | Buffer) {
  const workspace = createWorkspace({ file: content });
  const context = [];
  const sight = { context: async () => [...context, { type: 'assistant', calls: [] }], keys: () => [KEY] };
  const bare = toolsOf(fileFeature(createHost(), workspace, sight), workspace);
  async function call(name: string, args: object) {
    const result = await bare.call(name, args);
    context.push(
      ...conceal(
        [
          { type: 'assistant', calls: [{ name, args }] },
          { type: 'tool', name, ...result },
        ],
        [KEY],
      ),
    );
    return result;
  }
  const tools = { ...bare, call, context };
  const path = join(workspace, 'file');
  const edit = (from: string, to: string, more = {}) =>
    tools.call('edit', { path: 'file', old_text: from, new_text: to, ...more });
  return { ...tools, workspace, path, edit, text: () => readFileSync(path, 'utf8') };
}

describe('edit', () => {
  const encodings = {
    'UTF-8': (text) => Buffer.from(text),
    'UTF-8 with a BOM': (text) => Buffer.from(`\ufeff${text}`),
    'UTF-16LE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
    'UTF-16BE': (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
    'UTF-16LE without a BOM': (text) => Buffer.from(text, 'utf16le'),
    'UTF-16BE without a BOM': (text) => Buffer.from(text, 'utf16le').swap16(),
    'Latin-1': (text) => Buffer.from(text, 'latin1'),
  };
  const cases = Object.keys(encodings).flatMap((name) => ['\n', '\r\n', '\r'].map((end) => [name, end]));

  it.each(cases)('changes only the matched bytes in %s with %j', async (name, end) => {
    const bytes = (...lines) => encodings[name](lines.join(end));
    const { edit, path } = setUp(bytes('café', '\tone', '\ttwo', 'end'));
    expect((await edit('\tone\n\ttwo', '\tüne\n\tmore\n\ttwo')).title).toBe('file · +2 −1');
    expect(readFileSync(path)).toEqual(bytes('café', '\tüne', '\tmore', '\ttwo', 'end'));
  });

  it.each([
    ['gbk', '这个函数计算两个数的和，并且返回结果。如果输入不是数字，就会发生错误。', '结果', '答案'],
    [
      'shift_jis',
      'この関数は二つの数を足して、その結果を返します。数でないときはエラーになります。',
      '結果',
      '答え',
    ],
    ['windows-1251', 'Эта функция складывает два числа и возвращает результат работы.', 'результат', 'ответ'],
  ])('reads and edits a file in %s', async (name, comment, from, to) => {
    const bytes = (text) => iconv.encode(`// ${text}\r\nint add(int a, int b);\r\n`, name);
    const { call, edit, path } = setUp(bytes(comment));
    const { output } = await call('read', { path: 'file' });
    expect(output).toContain(comment);
    expect(output).toContain('Not UTF-8');
    await edit(from, to);
    expect(readFileSync(path)).toEqual(bytes(comment.replace(from, to)));
  });

  it.each([
    ['top\nTotal\u00a0: 5', 'Total : 5', 'line 2', 'Total\\u00a0: 5'],
    ['It\u2019s \u201cok\u201d', 'It\'s "ok"', 'line 1', 'It\\u2019s \\u201cok\\u201d'],
    ['cafe\u0301\nzero\u200bwidth', 'café\nzerowidth', 'line 1', 'cafe\\u0301\\nzero\\u200bwidth'],
  ])('spells out %j when old_text only looks like it', async (content, from, line, spelled) => {
    const { output } = await setUp(content).edit(from, 'new');
    expect(output).toContain(line);
    expect(output).toContain(spelled);
  });

  it('spells out a path that only looks like the one given', async () => {
    const workspace = createWorkspace({ 'cafe\u0301/9.41\u202fAM.txt': 'x' });
    const { call } = setUp('');
    const { output } = await call('read', { path: join(workspace, 'café/9.41 AM.txt') });
    expect(output).toContain('9.41\\u202fAM.txt');
  });

  it('keeps mixed line ends inside the match', async () => {
    const { edit, text } = setUp('a\r\nb\nc\r\nd\n');
    await edit('a\nb\nc\nd', 'a\nB\nc\nd');
    expect(text()).toBe('a\r\nB\nc\r\nd\n');
  });

  it('writes replacement patterns literally, everywhere if asked', async () => {
    const { edit, text } = setUp('x\r\nx\r\n');
    expect((await edit('x', '$& $$ $1', { replace_all: true })).output).toContain('2 replacements');
    expect(text()).toBe('$& $$ $1\r\n$& $$ $1\r\n');
  });

  it.each([
    ['x\ny\nx\n', 'x', 'z', /2 times \(lines 1, 3\)/],
    ['aaa', 'aa', 'b', /2 times/],
    ['top\n\tif (a) {\n\t\tb\n', '  if (a) {\n    b', 'c', /from line 2:\n\tif \(a\) \{\n\t\tb$/],
    ['one\n', '1\tone', 'two', /Leave out the line numbers/],
    ['one\n', 'one', 'one', /are the same/],
    [Buffer.from('caf\xe9 x', 'latin1'), 'x', '→', /cannot hold "→"/],
    [Buffer.of(97, 0, 0, 0, 1), 'a', 'b', /binary/],
  ])('refuses with a way forward, and leaves %j alone', async (content, from, to, message) => {
    const { edit, path } = setUp(content);
    expect(await edit(from, to)).toMatchObject({ status: 'error', output: expect.stringMatching(message) });
    expect(readFileSync(path)).toEqual(Buffer.from(content));
  });

  it('refuses a file that changed since it was read, until it is read again', async () => {
    const { call, edit, path, text } = setUp('one two');
    await call('read', { path: 'file' });
    writeFileSync(path, 'one 2!!');
    expect((await edit('one', '1')).output).toContain('has changed since you read it');
    await call('read', { path: 'file' });
    await edit('one', '1');
    await edit('!!', '');
    expect(text()).toBe('1 2');
  });

  it('keeps symbolic links and the executable bit', async () => {
    const { edit, path, workspace, text } = setUp('one');
    chmodSync(path, 0o755);
    symlinkSync('file', join(workspace, 'link'));
    await edit('one', 'two', { path: 'link' });
    expect(text()).toBe('two');
    expect(lstatSync(join(workspace, 'link')).isSymbolicLink()).toBe(true);
    expect(statSync(path).mode & 0o777).toBe(0o755);
  });

  it('previews the diff without making it', async () => {
    const { prepare, path, text } = setUp('1\n2\n3\n4\n5\n6\n');
    const call = prepare('edit', { path: 'file', old_text: '6', new_text: 'six' });
    expect(call.access).toEqual({ effect: 'write', paths: [path] });
    expect(await call.preview()).toBe('@@ -3,4 +3,4 @@\n 3\n 4\n 5\n-6\n+six');
    expect(text()).toContain('6');
  });
});

describe('write', () => {
  it('never puts the view of its cells over a notebook', async () => {
    const { call } = setUp('');
    await call('write', { path: 'a.ipynb', content: '{"cells":[]}' });
    expect((await call('write', { path: 'a.ipynb', content: '# cell 1' })).output).toContain('is JSON');
  });

  it('creates folders, and expands ~', async () => {
    const { call, workspace } = setUp('');
    const result = await call('write', { path: '~/a/b.txt', content: 'x\ny\n' });
    expect(result).toMatchObject({ title: 'a/b.txt · +2', diff: '@@ -0,0 +1,2 @@\n+x\n+y' });
    expect(readFileSync(join(workspace, 'a/b.txt'), 'utf8')).toBe('x\ny\n');
  });

  it('replaces only a file that was read, keeping its BOM and line ends', async () => {
    const { call, text } = setUp('\ufeffa long line\r\n');
    expect((await call('write', { path: 'file', content: 'b\n' })).output).toContain('Read it before');
    await call('read', { path: 'file' });
    await call('write', { path: 'file', content: 'b\n' });
    expect(text()).toBe('\ufeffb\r\n');
  });

  it('replaces a file only once every page has been read', async () => {
    const { call, text } = setUp('same\n'.repeat(30));
    const write = () => call('write', { path: 'file', content: 'new\n' });
    await call('read', { path: 'file', limit: 10 });
    await call('read', { path: 'file', offset: 21 });
    expect((await write()).output).toMatch(/only part of it.*offset 11 /);
    await call('read', { path: 'file', offset: 11, limit: 10 });
    await write();
    expect(text()).toBe('new\n');
  });

  it('does not add up pages of different versions, nor take an edit for a read', async () => {
    const { call, edit } = setUp('1\n2\n3\n4\n');
    const write = async () => (await call('write', { path: 'file', content: 'new' })).status;
    await edit('4', 'four');
    expect(await write()).toBe('error');
    await call('read', { path: 'file', limit: 2 });
    await edit('1\n', '');
    await call('read', { path: 'file', offset: 3 });
    expect(await write()).toBe('error');
  });

  it('replaces what the model read and then edited, or wrote itself, until that leaves its context', async () => {
    const { call, edit, context } = setUp('one\ntwo\n');
    const write = async (content) => (await call('write', { path: 'file', content })).output;
    await call('read', { path: 'file' });
    context.at(-1).output = '1\tone\n[Shortened]';
    expect(await write('a')).toContain('not in your context');
    await call('read', { path: 'file' });
    await edit('one', '1');
    expect(await write('a')).toBe('Replaced file.');
    expect(await write('b')).toBe('Replaced file.');
    context.length = 0;
    expect(await write('c')).toContain('not in your context');
  });

  it.each([
    ['a key', `KEY=${KEY}\n`],
    ['line 2 is too long', `a\n${'x'.repeat(2001)}\n`],
    ['line end', 'a\nprogress\rdone\n'],
    ['bytes', Buffer.from('\ufeffa\ud800b', 'utf16le')],
    ['bytes', Buffer.concat([Buffer.from('café '), Buffer.of(0xff)])],
    ['bytes', Buffer.of(0x93, 0x61, 0x94)],
  ])('refuses a file that read cannot show as it is: %s', async (cause, content) => {
    const { call, path } = setUp(content);
    await call('read', { path: 'file' });
    expect((await call('write', { path: 'file', content: 'x' })).output).toMatch(
      new RegExp(`${cause}.*Use edit`),
    );
    expect(readFileSync(path)).toEqual(Buffer.from(content));
  });

  it('never writes the mask of a key, but edits around it', async () => {
    const { call, edit, text } = setUp(`A=1\nKEY=${KEY}\n`);
    await call('read', { path: 'file' });
    for (const result of [
      await call('write', { path: 'copy', content: 'KEY=[hidden key]' }),
      await edit('A=1', 'A=[hidden key]'),
      await edit('KEY=[hidden key]', 'K=[hidden key]'),
    ])
      expect(result.output).toContain('text that you were not shown');
    await edit('KEY=', 'K=');
    expect(text()).toBe(`A=1\nK=${KEY}\n`);
  });

  it('explains a path that leads through a file', async () => {
    const { output } = await setUp('x').call('write', { path: 'file/a', content: '' });
    expect(output).toBe('Cannot use file/a: part of that path is a file, not a folder.');
  });
});

describe('diffs', () => {
  it('turn the old text into the new', () => {
    const text = fc.array(fc.constantFrom('a\n', 'b\n', '\n', 'c'), { maxLength: 20 }).map((x) => x.join(''));
    fc.assert(
      fc.property(text, text, text, text, (start, from, to, end) => {
        const [before, after] = [start + from + end, start + to + end];
        expect(applyPatch(before, `${diffTexts(before, after).text}\n`)).toBe(after);
      }),
      { seed: 1, numRuns: 500 },
    );
  });

  it('show a rewrite too large to compare as one hunk', () => {
    expect(diffTexts('a\n'.repeat(2000), 'b\n'.repeat(3000))).toMatchObject({ added: 3000, removed: 2000 });
  });
});
