import type { Answer } from '../../protocol/question.ts';
import { draftOf, emptyDraft, textOf } from '../input/draft.ts';
import type { Key } from '../input/keys.ts';
import { dialogFor, withoutDialog } from '../state/reduce.ts';
import {
  dialogHasKeys,
  hasDraft,
  matchingChoices,
  MAX_NUMBERED,
  numberedChoice,
  shownDialog,
} from '../state/selectors.ts';
import type { Dialog, State, Store } from '../state/store.ts';
import { questionRows } from '../views/dialog.ts';
import type { Context } from './context.ts';
import { editField } from './field.ts';
import { moveSelection } from './selection.ts';

/** How long a guarded question is on screen, with nothing typed, before a bare Enter answers it. */
const ARMING_MS = 400;

function update(store: Store, change: (dialog: Dialog) => Partial<Dialog>): void {
  const [dialog, ...rest] = store.getState().dialogs;
  if (dialog) store.setState({ dialogs: [{ ...dialog, ...change(dialog) }, ...rest] });
}

function answer({ store, send }: Context, { question }: Dialog, reply: Answer): void {
  store.setState((state) => ({ dialogs: withoutDialog(state, question.id), draftAtAnswer: state.draft }));
  send({ type: 'answer', id: question.id, answer: reply });
}

function dropDigit(store: Store): void {
  if (!shownDialog(store.getState())?.byDigit) return;
  update(store, () => ({ byDigit: false }));
  store.setState({ draft: emptyDraft });
}

/** Moving is deliberate, so it also arms a guarded question. */
export function moveChoice({ store }: Context, by: number): void {
  dropDigit(store);
  update(store, (dialog) =>
    dialog.input
      ? {}
      : { selected: moveSelection(dialog.selected, by, matchingChoices(dialog).length), armed: true },
  );
}

export function scrollDetails({ store }: Context, by: number): void {
  const { columns, rows } = store.getState().size;
  // A short window shows less than a page, and no line may be skipped.
  const step = rows < 24 ? Math.sign(by) : by;
  update(store, ({ question, scroll }) => ({
    scroll: moveSelection(scroll, step, questionRows(question, columns).length - 1),
  }));
}

export function confirmChoice(context: Context): void {
  const dialog = shownDialog(context.store.getState());
  const choice = dialog && matchingChoices(dialog)[dialog.selected];
  if (!dialog || !choice) return;
  dropDigit(context.store);
  if (dialog.input) answer(context, dialog, { type: 'choice', id: choice.id, text: textOf(dialog.input) });
  else if (choice.input) update(context.store, () => ({ input: draftOf(choice.input?.initial ?? '') }));
  else answer(context, dialog, { type: 'choice', id: choice.id });
}

/** Goes back from a choice's text to the choices, or from there dismisses the question. */
export function leaveDialog(context: Context): void {
  const dialog = shownDialog(context.store.getState());
  if (!dialog) return;
  dropDigit(context.store);
  if (dialog.input && dialog.question.choices.length > 1) update(context.store, () => ({ input: undefined }));
  else answer(context, dialog, { type: 'dismissed' });
}

export function editDialog(context: Context, key: Key): void {
  const { store } = context;
  const shown = shownDialog(store.getState());
  const selected = shown && key.type === 'text' ? numberedChoice(shown, key.text) : undefined;
  if (selected !== undefined) {
    update(store, () => ({ selected }));
    return confirmChoice(context);
  }
  update(store, (dialog) => {
    const edited = editField(dialog.input ?? dialog.filter, key);
    if (!edited) return {};
    return dialog.input ? { input: edited } : { filter: edited, selected: 0 };
  });
}

/** Whether an arrow is meant for the question. One pressed as it appears was meant for the draft or the queue. */
export function takesArrow(state: State, by: number): boolean {
  const dialog = shownDialog(state);
  if (!dialog || !dialogHasKeys(state)) return false;
  if (dialog.seen || dialog.armed) return true;
  return by > 0 && typeof state.draft.streak !== 'object';
}

/** A text prompt or a long list needs the letters, and takes them once the composer is empty and at rest. */
function afterPause(state: State, dialog: Dialog): Partial<Dialog> {
  if (hasDraft(state) || !dialogHasKeys(state)) return { seen: true };
  const { kind, choices } = dialog.question;
  const needsLetters = choices.length > MAX_NUMBERED || (choices.length === 1 && choices[0]?.input);
  if (kind === 'approval' || !needsLetters || dialog.armed) return { seen: true, armed: true };
  return dialogFor(dialog.question, false);
}

/** Arms a guarded question once the composer has been empty for a moment, and disarms it whenever the user types. */
export function guardDialogs({ store }: Context): () => void {
  let timer: NodeJS.Timeout | undefined;
  const unsubscribe = store.subscribe((state: State, before: State) => {
    const dialog = shownDialog(state);
    const isSame = dialog?.question === shownDialog(before)?.question;
    const isUntouched = (['draft', 'picked', 'setAside'] as const).every((key) => state[key] === before[key]);
    if (isSame && isUntouched) return;
    clearTimeout(timer);
    if (!dialog?.guarded) return;
    const wasReady = dialog.armed && isSame && !hasDraft(before) && dialogHasKeys(state);
    const selected = wasReady ? numberedChoice(dialog, textOf(state.draft)) : undefined;
    if (selected !== undefined) {
      // It may be the start of a message, so only Enter makes it an answer.
      update(store, () => ({ selected, byDigit: true }));
      return;
    }
    if (dialog.armed || dialog.seen)
      update(store, () => ({
        armed: false,
        seen: false,
        byDigit: false,
        selected: dialog.byDigit ? 0 : dialog.selected,
      }));
    timer = setTimeout(() => update(store, (now) => afterPause(store.getState(), now)), ARMING_MS);
  });
  return () => {
    clearTimeout(timer);
    unsubscribe();
  };
}
