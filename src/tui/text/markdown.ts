import type { MarkedToken, Token, Tokens } from 'marked';
import { glyphs, theme } from '../theme.ts';
import { hang, INDENT, spaced, widthOf, wrap } from './layout.ts';
import { renderCode } from './markdown-code.ts';
import { renderInline } from './markdown-inline.ts';
import { cleanSource, lexBlocks } from './markdown-lexer.ts';
import { renderTable } from './markdown-table.ts';

/** Nesting stops indenting when it would leave less room than this. */
const NARROWEST = 8;
/** More than this takes too long to lex in one go. The transcript does it in pieces. */
const MAX_AT_ONCE = 30_000;

/** The rows of a reply, indented, for a terminal `width` cells wide. */
export function renderMarkdown(text: string, width: number): string[] {
  if (text.length > MAX_AT_ONCE) return renderPlain(text, width);
  return renderBlocks(lexBlocks(cleanSource(text)), width);
}

/** Markdown as it was written. */
export function renderPlain(text: string, width: number): string[] {
  return hang(wrap(cleanSource(text), width - INDENT.length), INDENT);
}

/** Top-level blocks, indented, with a blank row between them. */
export function renderBlocks(blocks: MarkedToken[], width: number): string[] {
  const rendered = blocks
    .map((block) => renderBlock(block, width - INDENT.length))
    .filter((rows) => rows.length > 0);
  return hang(spaced(rendered), INDENT);
}

/** Each item decides this for itself, so that a later one cannot change the spacing of those printed. */
export function endsInBlankLine(item: Tokens.ListItem): boolean {
  return /\n *\n *$/.test(item.raw);
}

function renderBlock(block: MarkedToken, width: number): string[] {
  switch (block.type) {
    case 'space':
    case 'checkbox':
      return [];
    case 'heading': {
      const text = renderInline(block.tokens);
      const title = theme.bold(block.depth === 1 ? theme.underline(text) : text);
      return wrap(block.depth <= 2 ? theme.accent(title) : title, width);
    }
    case 'paragraph':
      return wrap(renderInline(block.tokens).trim(), width);
    case 'code':
      return renderCode(block, width);
    case 'table':
      return renderTable(block, width);
    case 'list':
      return renderList(block, width);
    case 'blockquote': {
      const bar = `${theme.dim(glyphs.bar)} `;
      return renderNested(block.tokens, width, bar, bar);
    }
    case 'hr':
      return [theme.dim(glyphs.rule.repeat(Math.max(1, width)))];
    default:
      return wrap(renderInline([block]).trim(), width);
  }
}

function renderList(list: Tokens.List, width: number): string[] {
  return list.items.flatMap((item, index) => {
    const box = item.checked ? theme.success(glyphs.ok) : glyphs.unchecked;
    const marks = [list.ordered && `${Number(list.start) + index}.`, item.task && box].filter(Boolean);
    const rows = renderNested(item.tokens, width, `${marks.join(' ') || glyphs.bullet} `);
    return index < list.items.length - 1 && endsInBlankLine(item) ? [...rows, ''] : rows;
  });
}

/** The blocks inside a quote or an item, spaced as they were written. */
function renderNested(blocks: Token[], width: number, first: string, rest?: string): string[] {
  const room = width - widthOf(first);
  const indents = room >= NARROWEST;
  const rows = (blocks as MarkedToken[]).flatMap((block) =>
    block.type === 'space' ? [''] : renderBlock(block, indents ? room : width),
  );
  while (rows.at(-1) === '') rows.pop();
  return indents ? hang(rows.length > 0 ? rows : [''], first, rest) : rows;
}
