import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { marked } from 'marked';
import { describe, expect, test } from 'vitest';

const root = fileURLToPath(new URL('..', import.meta.url));
const manual = readdirSync(join(root, 'docs'), { recursive: true })
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);
const pages = ['README.md', 'CONTRIBUTING.md', 'bench/README.md', 'test/live/README.md', ...manual];

function tokensOf(page, ...types) {
  const found = [];
  marked.walkTokens(marked.lexer(readFileSync(join(root, page), 'utf8')), (token) => {
    if (types.includes(token.type)) found.push(token);
  });
  return found;
}

/** The anchor that GitHub gives a heading. */
const anchorOf = ({ text }) =>
  text
    .toLowerCase()
    .replaceAll(/[^\w -]/g, '')
    .replaceAll(' ', '-');

function resolves(page, href) {
  const [path, anchor] = href.split('#');
  const target = path ? join(dirname(page), path) : page;
  if (!existsSync(join(root, target))) return false;
  return anchor === undefined || tokensOf(target, 'heading').map(anchorOf).includes(anchor);
}

const linksOf = (page) => tokensOf(page, 'link', 'image').map(({ href }) => href);

describe.each(pages)('%s', (page) => {
  test('links to files and headings that exist', () => {
    expect(linksOf(page).filter((href) => !URL.canParse(href) && !resolves(page, href))).toEqual([]);
  });

  test('names source paths that exist', () => {
    const paths = tokensOf(page, 'codespan')
      .map(({ text }) => text)
      .filter((text) => /^(src|test|bench|bin|scripts|docs|\.ci)\/[\w./-]*$/.test(text));
    expect(paths.filter((path) => !existsSync(join(root, path)))).toEqual([]);
  });
});

test('the README links to every page of the manual', () => {
  expect(linksOf('README.md')).toEqual(expect.arrayContaining(manual));
});
