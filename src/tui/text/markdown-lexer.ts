import type { MarkedToken, Token, Tokens } from 'marked';
import { inert } from '../../system/text.ts';
import { TAB } from './cells.ts';
import { loadMarked } from './marked.cjs';

/**
 * Markdown less what is wrong for a reply. HTML stays text, since models write `Array<string>`.
 * So do link definitions and underlined headings, which would change rows that are already printed.
 */
const TURNED_OFF = { html() {}, tag() {}, def() {}, lheading() {} };

// The lexer takes quadratic time or worse on what is past these limits, so that is shown as it was written.
const MAX_DEPTH = 8;
const MAX_PARAGRAPH = 8000;
const MAX_MARKS = 300;
const MAX_CELLS = 4000;
const MARK = /[*_~`[<]/g;

/** A backslash is dropped only before a mark of Markdown's, and not in `src\*.ts` or `pkg\__init__.py`. */
const ESCAPED_MARK = /^\\(?!\*\.\w|\*\*|__)[*_`~|[\]<>#]/;

const asText = (source: string): Token => ({ type: 'html', raw: source, text: source });

/** Makes text safe line by line, so that the result is the same however a stream was cut. */
export function cleanSource(text: string): string {
  return text.split('\n').map(inert).join('\n').replaceAll('\t', TAB);
}

/** The top-level blocks of a cleaned source. */
export function lexBlocks(source: string): MarkedToken[] {
  const { Lexer, Tokenizer } = loadMarked();
  const tokenizer = Object.assign(new Tokenizer(), TURNED_OFF, {
    table: (rest: string) =>
      hasTooManyCells(rest) ? undefined : Tokenizer.prototype.table.call(tokenizer, rest),
    escape: (rest: string) =>
      ESCAPED_MARK.test(rest) ? Tokenizer.prototype.escape.call(tokenizer, rest) : undefined,
    emStrong(rest: string, masked: string, before = '') {
      // Underscores are far more often part of a name, as in `__init__`, than emphasis.
      if (!rest.startsWith('*')) return undefined;
      const token = Tokenizer.prototype.emStrong.call(tokenizer, rest, masked, before);
      return token && !isPattern(token, before, rest.slice(token.raw.length)) ? token : undefined;
    },
  });
  const lexer = new Lexer({ gfm: true, tokenizer });
  const blockTokens = lexer.blockTokens.bind(lexer);
  const inlineTokens = lexer.inlineTokens.bind(lexer);
  let depth = 0;
  Object.assign(lexer, {
    blockTokens(text: string, tokens: Token[] = [], isClipped?: boolean): Token[] {
      if (depth > MAX_DEPTH) tokens.push(asText(text));
      else {
        depth++;
        blockTokens(text, tokens, isClipped);
        depth--;
      }
      return tokens;
    },
    inlineTokens(text: string, tokens: Token[] = []): Token[] {
      if (text.length <= MAX_PARAGRAPH && (text.match(MARK)?.length ?? 0) <= MAX_MARKS)
        return inlineTokens(text, tokens);
      tokens.push(asText(text));
      return tokens;
    },
  });
  return lexer.lex(source) as MarkedToken[];
}

/** Whether the stars belong to globs or to arithmetic. A wrong yes only shows two marks too many. */
function isPattern({ type, text }: Tokens.Em | Tokens.Strong, before: string, after: string): boolean {
  if (/[\w/\\.*]/.test(before) || /^(?:[/*]|\.\w)/.test(after)) return true;
  if (type === 'strong') return /^\/.*[/*]|^\/\*/s.test(text);
  return /^[./_-]|^\*\/|[/_-]$|^\S+\.$/.test(text) || /^\w/.test(after);
}

/** Short rows are filled up to the header's width, so a little text can make a great many cells. */
function hasTooManyCells(source: string): boolean {
  const columns = source.slice(0, source.indexOf('\n')).split('|').length - 1;
  return columns > 0 && columns * (source.split('\n\n', 1)[0] ?? '').split('\n').length > MAX_CELLS;
}
