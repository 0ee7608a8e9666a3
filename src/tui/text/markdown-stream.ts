import type { MarkedToken, Tokens } from 'marked';
import { rowStarts } from './cells.ts';
import type { LineHighlighter } from './highlight.ts';
import { INDENT } from './layout.ts';
import { type CodeBlock, highlighterOf } from './markdown-code.ts';
import { cleanSource, lexBlocks } from './markdown-lexer.ts';
import { endsInBlankLine, renderBlocks, renderPlain } from './markdown.ts';

/** How much text to push before a `take`, for that to be quick. */
export const PIECE_LENGTH = 2048;
/** A block longer than this is lexed again only once it has grown by a quarter, which keeps the total linear. */
const LONG_BLOCK = 4096;
/** What is unfinished is laid out for every frame. Past this size, the rest of its block or line is plain text. */
const MAX_UNFINISHED = 16_000;
const BLANK_LINE = /^ *\r?\n/m;
const LINE_END = /\n/;
const FENCE = /^ *(?:```|~~~)/;

/** What the rest of a block must know about the part of it that is already taken. */
interface Carried {
  /** No blank row comes between them. */
  adjoins?: boolean;
  nextNumber?: number;
  highlighter?: LineHighlighter | undefined;
}

/** Lines divided into the blocks that no later text can change, and the source of the rest. */
interface StreamSplit {
  finished: MarkedToken[];
  rest: string;
  carried?: Carried;
}

/**
 * Renders a reply as it arrives. All that `take` and `finish` return adds up to `renderMarkdown` of the whole, short of
 * the limits of size. The work of one call is bounded if little was pushed since the last `take`.
 */
export class MarkdownStream {
  /** Whole lines, cleaned, that are not yet taken. */
  #lines = '';
  #partialLine = '';
  #lexedLength = 0;
  #started = false;
  #carried: Carried = {};
  /** What ends the plain text, while there is some. All that is not yet taken of it is in `#partialLine`. */
  #plainUntil: RegExp | undefined;

  push(text: string): void {
    const end = this.#plainUntil ? 0 : text.lastIndexOf('\n') + 1;
    if (end > 0) {
      this.#lines += cleanSource(this.#partialLine + text.slice(0, end));
      this.#partialLine = '';
    }
    this.#partialLine += text.slice(end);
  }

  /** The rows finished since the last call: whole blocks, lines of an open code fence, items of an open list. */
  take(width: number): string[] {
    if (this.#plainUntil) return this.#takePlain(this.#plainUntil, width);
    const due = this.#lexedLength > LONG_BLOCK ? this.#lexedLength * 1.25 : this.#lexedLength;
    const rows = this.#lines.length > due || this.#overflows ? this.#takeFinished(width) : [];
    return this.#overflows ? [...rows, ...this.#turnPlain(width), ...this.take(width)] : rows;
  }

  /** The rows that are not yet taken, as they look so far. */
  tail(width: number): string[] {
    if (this.#plainUntil) return plainRows(this.#partialLine, width);
    return this.#render(this.#lex(this.#lines + cleanSource(this.#partialLine)), width);
  }

  /** The rows that are not yet taken. The stream is then empty, and ready for another reply. */
  finish(width: number): string[] {
    const rows = [...this.take(width), ...this.tail(width)];
    this.#plainUntil = undefined;
    this.#lines = '';
    this.#partialLine = '';
    this.#lexedLength = 0;
    this.#started = false;
    this.#carried = {};
    return rows;
  }

  get #overflows(): boolean {
    return Math.max(this.#lines.length, this.#partialLine.length) > MAX_UNFINISHED;
  }

  #turnPlain(width: number): string[] {
    const isLongBlock = this.#lines.length > MAX_UNFINISHED;
    this.#plainUntil = isLongBlock ? BLANK_LINE : LINE_END;
    // A code block goes on after a long line.
    const isInFence = !isLongBlock && FENCE.test(this.#lines) && !this.#lines.trim().includes('\n');
    const rows = isInFence ? [] : this.#render(this.#lex(this.#lines), width);
    const gap = this.#started && rows.length === 0 && !this.#carried.adjoins ? [''] : [];
    if (!isInFence) this.#lines = '';
    this.#lexedLength = this.#lines.length;
    this.#carried = isInFence ? { adjoins: true } : {};
    this.#started = true;
    return [...gap, ...rows];
  }

  #takePlain(until: RegExp, width: number): string[] {
    const text = this.#partialLine;
    const end = until.exec(text);
    if (end) {
      this.#plainUntil = undefined;
      this.#partialLine = '';
      this.push(text.slice(end.index + end[0].length));
      return [...plainRows(text.slice(0, end.index), width), ...this.take(width)];
    }
    const clean = cleanSource(text);
    const lastLine = clean.lastIndexOf('\n') + 1;
    const lastRow =
      lastLine + (rowStarts(clean.slice(lastLine), Math.max(1, width - INDENT.length)).at(-1) ?? 0);
    // Characters of no width never fill a row.
    const cut = clean.length - lastRow > LONG_BLOCK ? clean.length : lastRow;
    this.#partialLine = clean.slice(cut);
    return plainRows(clean.slice(0, cut), width);
  }

  #takeFinished(width: number): string[] {
    const { finished, rest, carried } = splitFinished(this.#lex(this.#lines), this.#lines);
    const rows = this.#render(finished, width);
    this.#started ||= rows.length > 0;
    if (finished.length > 0) this.#carried = carried ?? {};
    this.#lines = rest;
    this.#lexedLength = rest.length;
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

/** The rows of a whole text, a step at a time. */
export function* markdownInPieces(text: string, width: number): Generator<string[]> {
  const stream = new MarkdownStream();
  for (let at = 0; at < text.length; at += PIECE_LENGTH) {
    stream.push(text.slice(at, at + PIECE_LENGTH));
    yield stream.take(width);
  }
  yield stream.finish(width);
}

function plainRows(text: string, width: number): string[] {
  return text === '' ? [] : renderPlain(text.replace(/\n$/, ''), width);
}

function splitFinished(blocks: MarkedToken[], source: string): StreamSplit {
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

function splitList(list: Tokens.List, source: string): StreamSplit | undefined {
  const items = list.items.slice(0, -1);
  const [previous, open] = list.items.slice(-2);
  const rest = open && sourceFrom(open, source);
  if (!previous || rest === undefined) return undefined;
  const carried = { adjoins: !endsInBlankLine(previous), nextNumber: Number(list.start) + items.length };
  return { finished: [{ ...list, items }], rest, carried };
}

/** The opening fence stays in the rest, and so do blank lines, which are dropped if the block ends on them. */
function splitFence(code: Tokens.Code, source: string): StreamSplit | undefined {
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
