import { applies, type Binding, PAGE, type TuiContext } from '../../bindings.ts';
import { emptyDraft, textOf } from '../../input/draft.ts';
import type { Key } from '../../input/keys.ts';
import type { TuiState, TuiStore } from '../../state.ts';
import { hasDraft, isComposing } from '../composer/state.ts';
import { PICK_BINDING } from '../queue/keys.ts';
import {
  type Dialog,
  dialogFor,
  dialogHasKeys,
  MAX_NUMBERED,
  numberedChoice,
  shownDialog,
  withoutDialog,
} from './state.ts';
import { ARMING_MS, confirmed, left, moved, paged, type Step, typed } from './steps.ts';

const hasDetails = (state: TuiState): boolean => {
  const question = shownDialog(state)?.question;
  return (
    question !== undefined &&
    (question.choices.length <= MAX_NUMBERED || Boolean(question.body ?? question.diff))
  );
};

export const DIALOG_BINDINGS: Binding[] = [
  { keys: ['pageup'], when: hasDetails, run: (context) => scrollDetails(context, -PAGE) },
  { keys: ['pagedown'], when: hasDetails, run: (context) => scrollDetails(context, PAGE) },
  {
    keys: PICK_BINDING.keys,
    when: (state) => dialogHasKeys(state) && applies(PICK_BINDING, state),
    run: PICK_BINDING.run,
  },
  ...Object.entries({ up: -1, 'ctrl+p': -1, down: 1, 'ctrl+n': 1, pageup: -PAGE, pagedown: PAGE }).map(
    ([key, by]): Binding => ({
      keys: [key],
      when: (state) => takesArrow(state, by),
      run: (context) => moveChoice(context, by),
    }),
  ),
  {
    keys: ['enter'],
    when: (state) => dialogHasKeys(state) && (!isComposing(state) || shownDialog(state)?.armed === true),
    run: confirmChoice,
  },
  { keys: ['esc'], when: dialogHasKeys, run: leaveDialog },
  { keys: ['ctrl+c'], when: (state) => !isComposing(state), run: leaveDialog },
];

function update(store: TuiStore, change: (dialog: Dialog) => Partial<Dialog>): void {
  const [dialog, ...rest] = store.getState().dialogs;
  if (dialog) store.setState({ dialogs: [{ ...dialog, ...change(dialog) }, ...rest] });
}

function takeStep({ store, send }: TuiContext, stepOf: (dialog: Dialog) => Step): void {
  const dialog = shownDialog(store.getState());
  if (!dialog) return;
  const step = stepOf(dialog);
  if (!('type' in step)) return update(store, () => step);
  const { id } = dialog.question;
  store.setState((state) => ({ dialogs: withoutDialog(state, id), draftAtAnswer: state.draft }));
  if (dialog.onAnswer) dialog.onAnswer(step);
  else send({ type: 'answer', id, answer: step });
}

function dropDigit(store: TuiStore): void {
  if (!shownDialog(store.getState())?.byDigit) return;
  update(store, () => ({ byDigit: false }));
  store.setState({ draft: emptyDraft });
}

function moveChoice(context: TuiContext, by: number): void {
  dropDigit(context.store);
  takeStep(context, (dialog) => moved(dialog, by));
}

function scrollDetails(context: TuiContext, by: number): void {
  takeStep(context, (dialog) => paged(dialog, by, context.store.getState().size));
}

function confirmChoice(context: TuiContext): void {
  dropDigit(context.store);
  takeStep(context, confirmed);
}

function leaveDialog(context: TuiContext): void {
  dropDigit(context.store);
  takeStep(context, left);
}

export function editDialog(context: TuiContext, key: Key): void {
  const { store } = context;
  const shown = shownDialog(store.getState());
  const selected = shown && key.type === 'text' ? numberedChoice(shown, key.text) : undefined;
  if (selected !== undefined) {
    update(store, () => ({ selected }));
    return confirmChoice(context);
  }
  takeStep(context, (dialog) => typed(dialog, key));
}

/** Whether an arrow is meant for the question. One pressed as it appears was meant for the draft or the queue. */
function takesArrow(state: TuiState, by: number): boolean {
  const dialog = shownDialog(state);
  if (!dialog || !dialogHasKeys(state)) return false;
  if (dialog.seen || dialog.armed) return true;
  return by > 0 && typeof state.draft.streak !== 'object';
}

/** A text prompt or a long list needs the letters, and takes them once the composer is empty and at rest. */
function afterPause(state: TuiState, dialog: Dialog): Partial<Dialog> {
  if (hasDraft(state) || !dialogHasKeys(state)) return { seen: true };
  const { kind, choices } = dialog.question;
  const needsLetters = choices.length > MAX_NUMBERED || (choices.length === 1 && choices[0]?.input);
  if (kind === 'approval' || !needsLetters || dialog.armed) return { seen: true, armed: true };
  return dialogFor(dialog.question, false);
}

/** Arms a guarded question once the composer has been empty for a moment, and disarms it whenever the user types. */
export function guardDialogs({ store }: TuiContext): () => void {
  let timer: NodeJS.Timeout | undefined;
  const unsubscribe = store.subscribe((state: TuiState, before: TuiState) => {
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
