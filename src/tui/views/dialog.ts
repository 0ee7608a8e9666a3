import type { Choice, Question } from '../../protocol/question.ts';
import { oneLine, visible, visibleLine } from '../../system/text.ts';
import { draftOf, textOf } from '../input/draft.ts';
import { digitOf, isNumbered, matchingChoices, MAX_NUMBERED } from '../state/selectors.ts';
import type { Dialog } from '../state/store.ts';
import { verbatimDiff } from '../text/diff.ts';
import { INDENT, widthOf, wrap } from '../text/layout.ts';
import { verbatimRows } from '../text/verbatim.ts';
import { glyphs, theme } from '../theme.ts';
import { fieldView } from './field.ts';
import { Layouts } from './layouts.ts';
import {
  dotted,
  hintsWithin,
  indent,
  labelledRule,
  listRow,
  pad,
  scrolled,
  stack,
  type View,
  widest,
} from './rows.ts';

const MAX_CHOICE_ROWS = 8;
/** The rule, the title and the keys. */
const FRAME_ROWS = 3;
const NO_DIGIT = '   ';

const layouts = new Layouts<Question>();

/** Any question: what is asked, then the choices or the line being typed, then the keys. */
export function dialogView(
  dialog: Dialog,
  others: number,
  width: number,
  height: number,
  hasKeys = true,
): View {
  const [title = '', ...details] = questionRows(dialog.question, width);
  const inner = height - FRAME_ROWS;
  // Nobody should have to answer without seeing what is asked, so the choices leave it some rows.
  const mostRows = Math.max(1, Math.min(MAX_CHOICE_ROWS, inner - Math.min(details.length, 2)));
  const listRows = Math.min(mostRows, Math.max(Math.floor(height / 2), 3));
  const controls = dialog.input ? inputView(dialog, width) : choicesView(dialog, width, listRows);
  const room = inner - controls.rows.length;
  const { shown, note } = pageOf(details, dialog.scroll, room > 2 ? room - 1 : room, width);
  const hints = hasKeys ? keysOf(dialog, listRows) : 'This waits until you have finished with your message';
  const keys = INDENT + theme.dim(hintsWithin(width - INDENT.length, hints));
  const waiting = others > 0 ? theme.dim(`${others} more waiting`) : '';
  const gap = details.length > 0 && room > 2 ? [note && INDENT + note] : [];
  const top = labelledRule(gap.length > 0 ? '' : note, waiting, width);
  return stack([top, title], shown, gap, controls, [keys]);
}

function pageOf(
  rows: string[],
  scroll: number,
  limit: number,
  width: number,
): { shown: string[]; note: string } {
  const count = Math.max(0, limit);
  if (rows.length <= count) return { shown: rows, note: '' };
  const start = Math.min(scroll, rows.length - count);
  const note = `… lines ${start + 1}–${start + count} of ${rows.length} · pgup/pgdn to scroll`;
  return {
    shown: rows.slice(start, start + count),
    note: theme.warning(hintsWithin(width - INDENT.length, note)),
  };
}

/** The title, the body and the diff, in full. */
export function questionRows(question: Question, width: number): string[] {
  return layouts.of(question, width, () => layOutQuestion(question, width));
}

function layOutQuestion({ kind, from, title, body, diff, choices }: Question, width: number): string[] {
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
  return [
    ...heading,
    ...(body ? rowsOf(body) : []),
    ...(diff ? indent(verbatimDiff(diff, inner)) : []),
    ...cut,
  ];
}

function labelColumn(choices: Choice[], width: number): number {
  const labels = choices.filter(({ detail }) => detail).map(({ label }) => visibleLine(label));
  return Math.min(widest(labels), Math.floor(width / 2));
}

function choicesView(dialog: Dialog, width: number, limit: number): View {
  const choices = matchingChoices(dialog);
  const column = labelColumn(choices, width);
  const rows = scrolled(choices, dialog.selected, limit).map(({ entry, isSelected }) => {
    const digit = digitOf(dialog, entry);
    const number = digit ? `${digit}. ` : isNumbered(dialog) ? NO_DIGIT : '';
    const label = number + pad(visibleLine(entry.label), entry.detail ? column : 0);
    const row =
      isSelected && !dialog.armed ? `${theme.dim(glyphs.prompt)} ${label}` : listRow(label, isSelected);
    return entry.detail ? `${row}  ${theme.dim(visibleLine(entry.detail))}` : row;
  });
  if (dialog.guarded || (dialog.question.choices.length <= limit && textOf(dialog.filter) === ''))
    return { rows };
  const label = `${INDENT}Filter: `;
  const filter = fieldView(dialog.filter, {
    width,
    maxRows: 1,
    label,
    placeholder: 'type to narrow the list',
  });
  return stack(filter, rows.length > 0 ? rows : [INDENT + theme.dim('Nothing matches')]);
}

function inputView(dialog: Dialog, width: number): View {
  const choice = matchingChoices(dialog)[dialog.selected];
  if (!choice?.input || !dialog.input) return { rows: [] };
  const { secret, placeholder = '' } = choice.input;
  const shown = secret ? draftOf(glyphs.bullet.repeat(textOf(dialog.input).length)) : dialog.input;
  const label = dialog.question.choices.length > 1 ? [INDENT + oneLine(choice.label, width)] : [];
  return stack(label, fieldView(shown, { width, maxRows: 3, placeholder: oneLine(placeholder, width) }));
}

function keysOf(dialog: Dialog, listRows: number): string {
  const { question, input, armed, selected } = dialog;
  const leave = question.kind === 'approval' ? 'esc to refuse' : 'esc to cancel';
  if (input) return dotted('enter to submit', question.choices.length > 1 ? 'esc to go back' : leave);
  const count = matchingChoices(dialog).length;
  return dotted(
    count > listRows && `${selected + 1}/${count}`,
    '↑↓ to choose',
    armed && 'enter to confirm',
    leave,
  );
}
