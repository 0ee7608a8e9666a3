import type { Answer } from '../../../protocol/question.ts';
import { moveSelection } from '../../bindings.ts';
import { draftOf, textOf } from '../../input/draft.ts';
import { editField } from '../../input/field.ts';
import type { Key } from '../../input/keys.ts';
import type { Size } from '../../state.ts';
import { questionRows } from './question.ts';
import { type Dialog, matchingChoices } from './state.ts';

/** How long a guarded question is on screen, with nothing typed, before a bare Enter answers it. */
export const ARMING_MS = 400;

/** What a key does to a question, wherever that is shown: it changes the dialog, or gives the answer. */
export type Step = Partial<Dialog> | Answer;

/** Moving is deliberate, so it also arms a guarded question. */
export function moved(dialog: Dialog, by: number): Step {
  if (dialog.input) return {};
  return { selected: moveSelection(dialog.selected, by, matchingChoices(dialog).length), armed: true };
}

export function paged({ question, scroll }: Dialog, by: number, { columns, rows }: Size): Step {
  // A short window shows less than a page, and no line may be skipped.
  const step = rows < 24 ? Math.sign(by) : by;
  return { scroll: moveSelection(scroll, step, questionRows(question, columns).length - 1) };
}

export function confirmed(dialog: Dialog): Step {
  const choice = matchingChoices(dialog)[dialog.selected];
  if (!choice) return {};
  if (dialog.input) return { type: 'choice', id: choice.id, text: textOf(dialog.input) };
  return choice.input ? { input: draftOf(choice.input.initial ?? '') } : { type: 'choice', id: choice.id };
}

/** Goes back from a choice's text to the choices, or from there dismisses the question. */
export function left({ input, question }: Dialog): Step {
  return input && question.choices.length > 1 ? { input: undefined } : { type: 'dismissed' };
}

export function typed({ input, filter }: Dialog, key: Key): Step {
  const edited = editField(input ?? filter, key);
  if (!edited) return {};
  return input ? { input: edited } : { filter: edited, selected: 0 };
}
