import { type Style, syntax } from '../theme.ts';
import type { Grammar } from './grammars.ts';
import { decodeEntities } from './markdown-inline.ts';

/** Some grammars take quadratic time on a line, and one this long is data anyway. */
const LONGEST_LINE = 500;
/** Past this, the grammar has lost its way, and starts afresh. */
const LONGEST_LEAD = 2000;
/** Colours cost far more than the rest of the drawing, and nobody reads this far. */
const LONGEST_BLOCK = 100_000;
const PIECE = /<span class="(?:hljs-)?([\w-]+)[^>]*>|<\/span>|\n|[^<\n]+/g;

const STYLES: Record<string, Style> = {
  keyword: syntax.keyword,
  meta: syntax.keyword,
  name: syntax.keyword,
  'selector-tag': syntax.keyword,
  string: syntax.string,
  regexp: syntax.string,
  addition: syntax.string,
  deletion: syntax.removed,
  number: syntax.constant,
  literal: syntax.constant,
  symbol: syntax.constant,
  comment: syntax.comment,
  title: syntax.name,
  section: syntax.name,
  type: syntax.name,
  built_in: syntax.name,
  attr: syntax.name,
  attribute: syntax.name,
  variable: syntax.name,
  'selector-class': syntax.name,
  'selector-id': syntax.name,
  subst: (text) => text,
};

/**
 * Colours a block a line at a time. The highlighter cannot resume, so each line is read after a lead: the lines
 * that opened whatever string or comment is still open. Lines wholly inside one add nothing, which keeps this linear.
 */
export class LineHighlighter {
  readonly #grammar: Grammar;
  #lead = '';
  #read = 0;

  constructor(grammar: Grammar) {
    this.#grammar = grammar;
  }

  copy(): LineHighlighter {
    const copy = new LineHighlighter(this.#grammar);
    copy.#lead = this.#lead;
    copy.#read = this.#read;
    return copy;
  }

  next(line: string): string {
    this.#read += line.length;
    if (line === '' || line.length > LONGEST_LINE || this.#read > LONGEST_BLOCK) return line;
    const code = `${this.#lead}${line}\n`;
    const { styled, open, isInside } = readLastLine(this.#grammar(code));
    if (open === 0 || code.length > LONGEST_LEAD) this.#lead = '';
    else if (!isInside) this.#lead = code;
    return styled;
  }
}

/** `open` counts the scopes that go on past the line, and `isInside` says that they are those it began in. */
function readLastLine(html: string): { styled: string; open: number; isInside: boolean } {
  const scopes: string[] = [];
  let last = { styled: '', open: 0, isInside: false };
  let styled = '';
  let fewest = 0;
  for (const [piece, scope] of html.matchAll(PIECE)) {
    if (scope) scopes.push(scope);
    else if (piece === '</span>') {
      scopes.pop();
      fewest = Math.min(fewest, scopes.length);
    } else if (piece === '\n') {
      last = { styled, open: scopes.length, isInside: fewest === last.open && scopes.length === last.open };
      styled = '';
      fewest = scopes.length;
    } else {
      const text = decodeEntities(piece);
      styled += STYLES[scopes.findLast((each) => each in STYLES) ?? '']?.(text) ?? text;
    }
  }
  return last;
}
