import type { MarkedToken } from 'marked';
import { inert } from '../../protocol/text.ts';
import { TAB } from './cells.ts';
import { loadMarked } from './marked.ts';

/**
 * Markdown less what is wrong for a reply. HTML stays text, since models write `Array<string>`.
 * So do link definitions and underlined headings, which would change rows that are already printed.
 */
const TURNED_OFF = { html() {}, tag() {}, def() {}, lheading() {} };

/** Makes text safe line by line, so that the result is the same however a stream was cut. */
export function cleanSource(text: string): string {
  return text.split('\n').map(inert).join('\n').replaceAll('\t', TAB);
}

/** The top-level blocks of a cleaned source. */
export function lexBlocks(source: string): MarkedToken[] {
  const { Lexer, Tokenizer } = loadMarked();
  const tokenizer = Object.assign(new Tokenizer(), TURNED_OFF);
  try {
    return new Lexer({ gfm: true, tokenizer }).lex(source) as MarkedToken[];
  } catch {
    // Nesting thousands deep overflows the lexer's stack. The text is still worth showing.
    return [{ type: 'text', raw: source, text: source }];
  }
}
