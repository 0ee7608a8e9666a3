import type { MarkedToken, Tokens } from 'marked';
import type { LineHighlighter } from './highlight.ts';
import { type CodeBlock, highlighterOf } from './markdown-code.ts';
import { cleanSource, lexBlocks } from './markdown-lexer.ts';
import { endsInBlankLine, renderBlocks } from './markdown.ts';

/** A block longer than this is lexed again only once it has grown by a quarter, which keeps the total linear. */
const LONG_BLOCK = 4096;
const FENCE = /^ *(?:```|~~~)/;

/** What the rest of a block must know about the part of it that is already taken. */
interface Carried {
  /** No blank row comes between them. */
  adjoins?: boolean;
  nextNumber?: number;
  highlighter?: LineHighlighter | undefined;
}

/** Lines divided into the blocks that no later text can change, and the source of the rest. */
interface Split {
  finished: MarkedToken[];
  rest: string;
  carried?: Carried;
}

/** Renders a reply as it arrives. All that `take` and `finish` return adds up to `renderMarkdown` of the whole. */
export class MarkdownStream {
  /** Whole lines, cleaned, that are not yet taken. */
  #lines = '';
  #partialLine = '';
  #lexedLength = 0;
  #started = false;
  #carried: Carried = {};

  push(text: string): void {
    const end = text.lastIndexOf('\n') + 1;
    if (end > 0) {
      this.#lines += cleanSource(this.#partialLine + text.slice(0, end));
      this.#partialLine = '';
    }
    this.#partialLine += text.slice(end);
  }

  /** The rows finished since the last call: whole blocks, lines of an open code fence, items of an open list. */
  take(width: number): string[] {
    const due = this.#lexedLength > LONG_BLOCK ? this.#lexedLength * 1.25 : this.#lexedLength;
    if (this.#lines.length <= due) return [];
    const { finished, rest, carried } = splitFinished(this.#lex(this.#lines), this.#lines);
    const rows = this.#render(finished, width);
    this.#started ||= rows.length > 0;
    if (finished.length > 0) this.#carried = carried ?? {};
    this.#lines = rest;
    this.#lexedLength = rest.length;
    return rows;
  }

  /** The rows that are not yet taken, as they look so far. */
  tail(width: number): string[] {
    return this.#render(this.#lex(this.#lines + cleanSource(this.#partialLine)), width);
  }

  /** The rows that are not yet taken. The stream is then empty, and ready for another reply. */
  finish(width: number): string[] {
    const rows = this.tail(width);
    this.#lines = '';
    this.#partialLine = '';
    this.#lexedLength = 0;
    this.#started = false;
    this.#carried = {};
    return rows;
  }

  #lex(source: string): MarkedToken[] {
    const blocks = lexBlocks(source).filter((block) => block.type !== 'space');
    if (blocks[0]?.type === 'list') blocks[0].start = this.#carried.nextNumber ?? blocks[0].start;
    // A copy, since the tail is rendered many times.
    if (blocks[0]?.type === 'code') (blocks[0] as CodeBlock).highlighter = this.#carried.highlighter?.copy();
    return blocks;
  }

  #render(blocks: MarkedToken[], width: number): string[] {
    const rows = renderBlocks(blocks, width);
    // What was left of a code block may turn out to be only its closing fence.
    const isSpent = blocks[0]?.type === 'code' && blocks[0].text.trim() === '';
    const adjoins = this.#carried.adjoins && !isSpent;
    return rows.length > 0 && this.#started && !adjoins ? ['', ...rows] : rows;
  }
}

function splitFinished(blocks: MarkedToken[], source: string): Split {
  const last = blocks.at(-1);
  if (!last) return { finished: [], rest: '' };
  // Only lists and code go on past a blank line.
  if (last.type !== 'list' && last.type !== 'code' && source.endsWith('\n\n'))
    return { finished: blocks, rest: '' };

  const rest = sourceFrom(last, source);
  if (rest === undefined) return { finished: [], rest: source };
  const earlier = blocks.slice(0, -1);
  const inner =
    last.type === 'list' ? splitList(last, rest) : last.type === 'code' ? splitFence(last, rest) : undefined;
  return inner ? { ...inner, finished: [...earlier, ...inner.finished] } : { finished: earlier, rest };
}

function splitList(list: Tokens.List, source: string): Split | undefined {
  const items = list.items.slice(0, -1);
  const [previous, open] = list.items.slice(-2);
  const rest = open && sourceFrom(open, source);
  if (!previous || rest === undefined) return undefined;
  const carried = { adjoins: !endsInBlankLine(previous), nextNumber: Number(list.start) + items.length };
  return { finished: [{ ...list, items }], rest, carried };
}

/** The opening fence stays in the rest, and so do blank lines, which are dropped if the block ends on them. */
function splitFence(code: Tokens.Code, source: string): Split | undefined {
  const end = source.indexOf('\n', source.trimEnd().length) + 1;
  const lastLine = source.slice(source.lastIndexOf('\n', end - 2) + 1, end);
  if (code.codeBlockStyle === 'indented' || FENCE.test(lastLine)) return undefined;
  const opening = source.slice(0, source.indexOf('\n') + 1);
  const highlighter = highlighterOf(code);
  const taken: CodeBlock = { ...code, highlighter };
  return { finished: [taken], rest: opening + source.slice(end), carried: { adjoins: true, highlighter } };
}

/** The source from the line where its last token starts, unless the lexer has altered that token's text. */
function sourceFrom(last: { raw: string }, source: string): string | undefined {
  const raw = last.raw.trim();
  const written = source.trimEnd();
  if (!written.endsWith(raw)) return undefined;
  return source.slice(written.lastIndexOf('\n', written.length - raw.length) + 1);
}
