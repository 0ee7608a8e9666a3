import type { Tokens } from 'marked';
import { theme } from '../theme.ts';
import { hang, INDENT, wrap } from './layout.ts';

/**
 * Code has no frame or gutter, so it can be selected and copied as it stands.
 * A streamed block arrives here a few lines at a time, always with its `lang`.
 */
export function renderCode({ text }: Tokens.Code, width: number): string[] {
  const code = text.trimEnd();
  if (code === '') return [];
  const rows = code.split('\n').flatMap((line) => wrap(theme.accent(line.trimEnd()), width - INDENT.length));
  return hang(rows, INDENT);
}
