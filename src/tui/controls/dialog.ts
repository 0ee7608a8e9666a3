import type { Answer } from '../../protocol/question.ts';
import { draftOf, emptyDraft, textOf } from '../input/draft.ts';
import type { Key } from '../input/keys.ts';
import { withoutDialog } from '../state/reduce.ts';
import { hasDraft, matchingChoices, numberedChoice, shownDialog } from '../state/selectors.ts';
import type { Dialog, State, Store } from '../state/store.ts';
import { questionRows } from '../views/dialog.ts';
import type { Context } from './context.ts';
import { editField } from './field.ts';
import { moveSelection } from './selection.ts';

/** How long an approval is on screen, with nothing typed, before a bare Enter answers it. */
const ARMING_MS = 400;

function update(store: Store, change: (dialog: Dialog) => Partial<Dialog>): void {
  const [dialog, ...rest] = store.getState().dialogs;
  if (dialog) store.setState({ dialogs: [{ ...dialog, ...change(dialog) }, ...rest] });
}

function answer({ store, send }: Context, { question }: Dialog, reply: Answer): void {
  store.setState((state) => ({ dialogs: withoutDialog(state, question.id) }));
  send({ type: 'answer', id: question.id, answer: reply });
}

function dropDigit(store: Store): void {
  if (!shownDialog(store.getState())?.byDigit) return;
  update(store, () => ({ byDigit: false }));
  store.setState({ draft: emptyDraft });
}

/** Moving is deliberate, so it also arms an approval. */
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

/** Arms an approval once the composer has been empty for a moment, and disarms it whenever the user types. */
export function guardApprovals({ store }: Context): () => void {
  let timer: NodeJS.Timeout | undefined;
  const unsubscribe = store.subscribe((state: State, before: State) => {
    const dialog = shownDialog(state);
    if (dialog?.question === shownDialog(before)?.question && state.draft === before.draft) return;
    clearTimeout(timer);
    if (dialog?.question.kind !== 'approval') return;
    const wasReady = dialog.armed && dialog.question === shownDialog(before)?.question && !hasDraft(before);
    const selected = wasReady ? numberedChoice(dialog, textOf(state.draft)) : undefined;
    if (selected !== undefined) {
      // It may be the start of a message, so only Enter makes it an answer.
      update(store, () => ({ selected, byDigit: true }));
      return;
    }
    if (dialog.armed)
      update(store, () => ({ armed: false, byDigit: false, selected: dialog.byDigit ? 0 : dialog.selected }));
    if (!hasDraft(state)) timer = setTimeout(() => update(store, () => ({ armed: true })), ARMING_MS);
  });
  return () => {
    clearTimeout(timer);
    unsubscribe();
  };
}
