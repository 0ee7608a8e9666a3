import { expect, test } from 'vitest';
import { aside, fenced } from '../../../src/host/acp/markdown.ts';
import { describeCall, diffContent } from '../../../src/host/acp/tool-calls.ts';
import { clipMiddle } from '../../../src/system/text.ts';
import { diffTexts } from '../../../src/workspace/diff.ts';

test("a call's locations are absolute, however its agent names them", () => {
  const locations = (name, args) =>
    describeCall({ id: '1', name, args, title: '' }, { workspace: '/work', home: '/home' }).locations;
  expect(locations('read', { path: '~/a', offset: 7 })).toEqual([{ path: '/home/a', line: 7 }]);
  expect(locations('read', { file_path: 'a', offset: -5 })).toEqual([{ path: '/work/a' }]);
  expect(locations('edit', { paths: ['/b', 'c'] })).toEqual([{ path: '/b' }, { path: '/work/c' }]);
  expect(locations('mcp__wiki__open', { path: 'page' })).toEqual([]);
});

test('a diff of several files gives each its own text, and a new file has no old one', () => {
  const diff = `/a\n${diffTexts('', '/new').text}\n/b\n${diffTexts('@@\n\nold\n', '@@\n\n').text}`;
  expect(diffContent(diff, '/a')).toEqual([
    { type: 'diff', path: '/a', oldText: null, newText: '/new' },
    { type: 'diff', path: '/b', oldText: '@@\n\nold\n', newText: '@@\n\n' },
  ]);
});

test.each([
  ['a\nb', 'a\nb\n'],
  ['a\nb\n', 'a\nb'],
  ['a\nb', 'c\nb'],
])('a diff from %j to %j keeps the end of the file as it is', (oldText, newText) =>
  expect(diffContent(diffTexts(oldText, newText).text, '/a')).toMatchObject([{ oldText, newText }]),
);

test('a diff that was cut short is not passed off as the whole change', () => {
  const diff = clipMiddle(diffTexts('', 'line\n'.repeat(100)).text, 100);
  expect(diffContent(diff, '/a')).toMatchObject([{ content: { text: fenced(diff, 'diff') } }]);
});

test('outside text cannot become Markdown', () => {
  expect(fenced('```\n# title')).toBe('````\n```\n# title\n````');
  expect(aside('Run `a *` or ![x](y) <b>')).toBe('> Run `a *` or !\\[x](y) \\<b>');
});
