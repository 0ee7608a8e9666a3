import { oneLine, visibleLine } from '../../../system/text.ts';
import { draftOf, textOf } from '../../input/draft.ts';
import { fieldView } from '../../input/field.ts';
import { definePanel } from '../../define-panel.tsx';
import { DETAILS_KEY } from '../../text/item.ts';
import { INDENT, widthOf } from '../../text/layout.ts';
import {
  dotted,
  type Drawing,
  hintsWithin,
  labelledRule,
  listRow,
  pad,
  scrolled,
  stack,
} from '../../text/rows.ts';
import { glyphs, theme } from '../../theme.ts';
import { hasDraft, isComposing } from '../composer/state.ts';
import { DIALOG_BINDINGS, editDialog, guardDialogs } from './keys.ts';
import { labelColumn, NO_DIGIT, questionRows } from './question.ts';
import {
  type Dialog,
  dialogHasKeys,
  digitOf,
  INITIAL_DIALOGS,
  isNumbered,
  matchingChoices,
  reduceDialogs,
  shownDialog,
} from './state.ts';

const MAX_CHOICE_ROWS = 8;
/** The rule, the title and the keys. */
const FRAME_ROWS = 3;

export const QuestionDialog = definePanel({
  priority: 'controls',
  initial: INITIAL_DIALOGS,
  reduce: reduceDialogs,
  keys: { layer: 'dialog', bindings: DIALOG_BINDINGS },
  field: { hasFocus: (state) => !state.overlay && !isComposing(state), edit: editDialog },
  start: guardDialogs,
  select(state) {
    const dialog = shownDialog(state);
    return (
      dialog && {
        dialog,
        others: state.dialogs.length - 1,
        hasKeys: dialogHasKeys(state),
        isTyping: hasDraft(state),
      }
    );
  },
  draw: ({ dialog, others, hasKeys, isTyping }, { width, spare }) =>
    dialogView(dialog, { width, height: spare, others, hasKeys, isTyping }),
});

interface DialogFrame {
  width: number;
  height: number;
  /** How many questions wait behind it. */
  others?: number;
  hasKeys?: boolean;
  /** Whether there is a draft, which takes the digits. */
  isTyping?: boolean;
  /** The hint for Esc, where the question is shown inside another panel and that key does not dismiss it. */
  escape?: string;
}

/** Any question: what is asked, then the choices or the line being typed, then the keys. */
export function dialogView(
  dialog: Dialog,
  { width, height, others = 0, hasKeys = true, isTyping = false, escape }: DialogFrame,
): Drawing {
  const [title = '', ...details] = questionRows(dialog.question, width);
  const inner = height - FRAME_ROWS;
  // Nobody should have to answer without seeing what is asked, so the choices leave it some rows.
  const mostRows = Math.max(1, Math.min(MAX_CHOICE_ROWS, inner - Math.min(details.length, 2)));
  const listRows = Math.min(mostRows, Math.max(Math.floor(height / 2), 3));
  const list = dialog.input ? inputView(dialog, width) : choicesView(dialog, width, listRows);
  const isCrowded =
    Boolean(dialog.question.diff) && isNumbered(dialog) && details.length + list.rows.length >= inner;
  const packed = isCrowded ? packedChoices(dialog, width) : list;
  const controls = packed.rows.length < list.rows.length ? packed : list;
  const room = inner - controls.rows.length;
  // Without a row of its own, the note on what is left out goes into the rule.
  const hasGap = details.length > 0 && room > 2 && controls === list;
  const { shown, note } = pageOf(details, dialog.scroll, hasGap ? room - 1 : room, width, !escape);
  const hints = hasKeys
    ? keysOf(dialog, listRows, isTyping, escape)
    : 'This waits until you have finished with your message';
  const keys = INDENT + theme.dim(hintsWithin(width - INDENT.length, hints));
  const waiting = others > 0 ? theme.dim(`${others} more waiting`) : '';
  const gap = hasGap ? [note && INDENT + note] : [];
  const top = labelledRule(hasGap ? '' : note, waiting, width);
  return stack([top, title], shown, gap, controls, [keys]);
}

function pageOf(
  rows: string[],
  scroll: number,
  limit: number,
  width: number,
  opensPager: boolean,
): { shown: string[]; note: string } {
  const count = Math.max(0, limit);
  if (rows.length <= count) return { shown: rows, note: '' };
  const start = Math.min(scroll, rows.length - count);
  const place = `… lines ${start + 1}–${start + count} of ${rows.length}`;
  const note = dotted(place, 'pgup/pgdn to scroll', opensPager && `${DETAILS_KEY} for all`);
  return {
    shown: rows.slice(start, start + count),
    note: theme.warning(hintsWithin(width - 2 * INDENT.length, note)),
  };
}

function choicesView(dialog: Dialog, width: number, limit: number): Drawing {
  const choices = matchingChoices(dialog);
  const column = labelColumn(choices, width);
  const rows = scrolled(choices, dialog.selected, limit).map(({ entry, isSelected }) => {
    const digit = digitOf(dialog, entry);
    const number = digit ? `${digit}. ` : isNumbered(dialog) ? NO_DIGIT : '';
    const label = number + pad(visibleLine(entry.label), entry.detail ? column : 0);
    const row = choiceRow(dialog, label, isSelected);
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

/** The choices side by side, which leaves the rows to a long diff. Only the selected one has its detail shown. */
function packedChoices(dialog: Dialog, width: number): Drawing {
  const { choices } = dialog.question;
  const rows: string[] = [];
  for (const [at, choice] of choices.entries()) {
    const digit = digitOf(dialog, choice);
    const cell = choiceRow(
      dialog,
      (digit ? `${digit}. ` : '') + visibleLine(choice.label),
      at === dialog.selected,
    );
    const joined = `${rows.at(-1)} ${cell}`;
    if (at > 0 && widthOf(joined) <= width) rows.splice(-1, 1, joined);
    else rows.push(cell);
  }
  const detail = theme.dim(visibleLine(choices[dialog.selected]?.detail ?? ''));
  return { rows: choices.some((choice) => choice.detail) ? [...rows, INDENT + detail] : rows };
}

function choiceRow({ armed }: Dialog, label: string, isSelected: boolean): string {
  return isSelected && !armed ? `${theme.dim(glyphs.prompt)} ${label}` : listRow(label, isSelected);
}

function inputView(dialog: Dialog, width: number): Drawing {
  const choice = matchingChoices(dialog)[dialog.selected];
  if (!choice?.input || !dialog.input) return { rows: [] };
  const { secret, placeholder = '' } = choice.input;
  const shown = secret ? draftOf(glyphs.bullet.repeat(textOf(dialog.input).length)) : dialog.input;
  const label = dialog.question.choices.length > 1 ? [INDENT + oneLine(choice.label, width)] : [];
  return stack(label, fieldView(shown, { width, maxRows: 3, placeholder: oneLine(placeholder, width) }));
}

function keysOf(dialog: Dialog, listRows: number, isTyping: boolean, escape: string | undefined): string {
  const { question, input, guarded, armed, selected } = dialog;
  const leave = escape ?? (question.kind === 'approval' ? 'esc to refuse' : 'esc to cancel');
  if (input) return dotted('enter to submit', question.choices.length > 1 ? 'esc to go back' : leave);
  const count = matchingChoices(dialog).length;
  const hasDigits = isNumbered(dialog) && !escape;
  return dotted(
    count > listRows && `${selected + 1}/${count}`,
    hasDigits && guarded && armed && !isTyping ? '↑↓ or a digit to choose' : '↑↓ to choose',
    armed && 'enter to confirm',
    hasDigits && !guarded && 'a digit answers',
    hasDigits && guarded && !armed && isTyping && 'digits go to your message',
    leave,
  );
}
