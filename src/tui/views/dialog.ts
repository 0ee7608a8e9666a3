import type { Question } from '../../protocol/question.ts';
import { inert, oneLine } from '../../protocol/text.ts';
import { draftOf, textOf } from '../input/draft.ts';
import { isNumbered, matchingChoices } from '../state/selectors.ts';
import type { Dialog } from '../state/store.ts';
import { renderDiff } from '../text/diff.ts';
import { INDENT, wrap } from '../text/layout.ts';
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

const layouts = new Layouts<Question>();

/** Any question: what is asked, then the choices or the line being typed, then the keys. */
export function dialogView(dialog: Dialog, others: number, width: number, height: number): View {
  const [title = '', ...details] = questionRows(dialog.question, width);
  const inner = height - FRAME_ROWS;
  // Nobody should have to answer without seeing what is asked, so the choices leave it some rows.
  const mostRows = Math.max(1, Math.min(MAX_CHOICE_ROWS, inner - Math.min(details.length, 2)));
  const listRows = Math.min(mostRows, Math.max(Math.floor(height / 2), 3));
  const controls = dialog.input ? inputView(dialog, width) : choicesView(dialog, width, listRows);
  const room = inner - controls.rows.length;
  const { shown, note } = pageOf(details, dialog.scroll, room > 2 ? room - 1 : room, width);
  const keys = INDENT + theme.dim(hintsWithin(width - INDENT.length, keysOf(dialog, listRows)));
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

function layOutQuestion({ from, title, body, diff }: Question, width: number): string[] {
  const inner = Math.max(1, width - INDENT.length);
  const asker = from ? theme.accent(`${oneLine(from)}: `) : '';
  return indent([
    ...wrap(asker + theme.bold(inert(title)), inner),
    ...(body ? wrap(inert(body), inner) : []),
    ...(diff ? renderDiff(diff, inner) : []),
  ]);
}

function choicesView(dialog: Dialog, width: number, limit: number): View {
  const choices = matchingChoices(dialog);
  const labels = choices.filter(({ detail }) => detail).map(({ label }) => oneLine(label, width));
  const column = Math.min(widest(labels), Math.floor(width / 2));
  const rows = scrolled(choices, dialog.selected, limit).map(({ entry, isSelected }) => {
    const number = isNumbered(dialog) ? `${choices.indexOf(entry) + 1}. ` : '';
    const label = number + pad(oneLine(entry.label, width), entry.detail ? column : 0);
    const row =
      isSelected && !dialog.armed ? `${theme.dim(glyphs.prompt)} ${label}` : listRow(label, isSelected);
    return entry.detail ? `${row}  ${theme.dim(oneLine(entry.detail, width))}` : row;
  });
  const { kind, choices: all } = dialog.question;
  if (kind === 'approval' || (all.length <= limit && textOf(dialog.filter) === '')) return { rows };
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
