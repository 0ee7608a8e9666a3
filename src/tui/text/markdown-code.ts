import type { Tokens } from 'marked';
import { glyphs, theme } from '../theme.ts';
import { grammarOf } from './grammars.ts';
import { LineHighlighter } from './highlight.ts';
import { hang, INDENT, wrap } from './layout.ts';

/** A streamed block is rendered a few lines at a time, with a highlighter that has read the earlier ones. */
export interface CodeBlock extends Tokens.Code {
  highlighter?: LineHighlighter | undefined;
}

export function highlighterOf({ highlighter, lang = '' }: CodeBlock): LineHighlighter | undefined {
  const grammar = grammarOf(lang);
  return highlighter ?? (grammar && new LineHighlighter(grammar));
}

/** Code has no frame or gutter, so it can be selected and copied as it stands. Only a wrapped row is marked. */
export function renderCode(block: CodeBlock, width: number): string[] {
  const code = block.text.trimEnd();
  if (code === '') return [];
  const highlighter = highlighterOf(block);
  const colour = (line: string): string => highlighter?.next(line) ?? theme.accent(line);
  const rowsOf = (line: string): string[] => wrap(colour(line.trimEnd()), width - INDENT.length);
  return code.split('\n').flatMap((line) => hang(rowsOf(line), INDENT, theme.dim(`${glyphs.wrapped} `)));
}
