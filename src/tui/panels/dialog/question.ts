import type { Choice, Question } from '../../../protocol/question.ts';
import { oneLine, visible, visibleLine } from '../../../system/text.ts';
import { verbatimDiff } from '../../text/diff.ts';
import { INDENT, widthOf, wrap } from '../../text/layout.ts';
import { renderMarkdown } from '../../text/markdown.ts';
import { indent, LayoutCache, pad, widest } from '../../text/rows.ts';
import { verbatimRows } from '../../text/verbatim.ts';
import { theme } from '../../theme.ts';
import { MAX_NUMBERED } from './state.ts';

export const NO_DIGIT = '   ';

const layouts = new LayoutCache<Question>();

/** The title, the body and the diff, in full. */
export function questionRows(question: Question, width: number): string[] {
  return layouts.of(question, width, () => layOutQuestion(question, width));
}

function layOutQuestion(
  { kind, from, title, body, format, diff, choices }: Question,
  width: number,
): string[] {
  const inner = Math.max(1, width - INDENT.length);
  const asker = from ? theme.accent(`${oneLine(from)}: `) : '';
  const rowsOf = (text: string): string[] =>
    kind === 'approval'
      ? text.split('\n').flatMap((line) => verbatimRows(line, width))
      : indent(wrap(visible(text), inner));
  const heading =
    kind === 'approval'
      ? rowsOf(from ? `${oneLine(from)}: ${title}` : title).map(theme.bold)
      : indent(wrap(asker + theme.bold(visible(title)), inner));
  // A choice has one row, so what that cuts short is given here. A picker's details are only hints.
  const column = labelColumn(choices, width);
  const cut = (choices.length > MAX_NUMBERED ? [] : choices).flatMap(({ label, detail }) => {
    const hasDetail = kind === 'approval' && detail;
    const row = hasDetail ? `${pad(visibleLine(label), column)}  ${visibleLine(detail)}` : visibleLine(label);
    return widthOf(row) > inner - NO_DIGIT.length ? rowsOf(hasDetail ? `${label}: ${detail}` : label) : [];
  });
  // An approval is always shown as it was written.
  const bodyRows = (text: string): string[] =>
    format === 'markdown' && kind !== 'approval' ? renderMarkdown(visible(text), width) : rowsOf(text);
  return [
    ...heading,
    ...(body ? bodyRows(body) : []),
    ...(diff ? indent(verbatimDiff(diff, inner)) : []),
    ...cut,
  ];
}

export function labelColumn(choices: Choice[], width: number): number {
  const labels = choices.filter(({ detail }) => detail).map(({ label }) => visibleLine(label));
  return Math.min(widest(labels), Math.floor(width / 2));
}
