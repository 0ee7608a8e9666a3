import { type Binding, listBindings, type TuiContext } from '../../bindings.ts';
import { draftOf, emptyDraft, textOf } from '../../input/draft.ts';
import type { TuiState } from '../../state.ts';
import { hasDraft, isComposing } from '../composer/state.ts';
import { listedMessages, pickedMessage } from './state.ts';

const isPicking = (state: TuiState): boolean => pickedMessage(state) !== undefined && !state.editing;
const isEditing = (state: TuiState): boolean => isComposing(state) && state.editing !== undefined;
const canEdit = (state: TuiState): boolean => isPicking(state) && pickedMessage(state)?.kind === 'user';
const canMove = (state: TuiState): boolean =>
  canEdit(state) && state.view.inbox.filter(({ kind }) => kind === 'user').length > 1;

/** The list is drawn above a question, so Up reaches it from the first choice. */
export const PICK_BINDING: Binding = {
  keys: ['up'],
  hint: 'to select',
  help: 'Select a waiting message, to edit, move or drop it',
  when: (state) =>
    isComposing(state) &&
    !state.dialogs[0]?.selected &&
    state.picked === undefined &&
    !state.setAside &&
    !hasDraft(state) &&
    listedMessages(state).length > 0,
  run: pickLatest,
};

/** The list of waiting messages. One is edited in the composer, so the list opens only from an empty one. */
export const QUEUE_BINDINGS: Binding[] = [
  ...listBindings(isPicking, movePick),
  { keys: ['enter'], hint: 'to edit', when: canEdit, run: startEdit },
  { keys: ['shift+up', 'alt+up'], hint: 'to move', when: canMove, run: (context) => reorder(context, -1) },
  { keys: ['shift+down', 'alt+down'], hint: 'to move', when: canMove, run: (context) => reorder(context, 1) },
  { keys: ['backspace', 'delete'], hint: 'to drop', when: isPicking, run: drop },
  { keys: ['esc', 'ctrl+c', 'enter'], hint: 'to go back', when: isPicking, run: leave },

  { keys: ['enter', 'tab'], hint: 'to save', when: isEditing, run: saveEdit },
  { keys: ['esc', 'ctrl+c'], hint: 'to leave it as it was', when: isEditing, run: leave },

  PICK_BINDING,
];

function pickLatest({ store }: TuiContext): void {
  const messages = listedMessages(store.getState());
  store.setState({ picked: (messages.findLast(({ kind }) => kind === 'user') ?? messages.at(-1))?.id });
}

/** Going down from the last message returns to the composer. */
function movePick({ store }: TuiContext, by: number): void {
  store.setState((state) => {
    const messages = listedMessages(state);
    const at = messages.findIndex(({ id }) => id === state.picked);
    return { picked: messages[Math.max(0, at + by)]?.id };
  });
}

function reorder({ store, send }: TuiContext, by: -1 | 1): void {
  const { picked } = store.getState();
  if (picked) send({ type: 'move', id: picked, by });
}

/** The selection does not pass to a neighbour, which a repeating key would drop too. */
function drop(context: TuiContext): void {
  const { picked } = context.store.getState();
  leave(context);
  if (picked) context.send({ type: 'drop', id: picked });
}

function leave({ store }: TuiContext): void {
  store.setState({ picked: undefined, editing: undefined, draft: emptyDraft });
}

function startEdit({ store }: TuiContext): void {
  const draft = draftOf(pickedMessage(store.getState())?.text ?? '');
  store.setState({ draft, editing: { original: textOf(draft).trimEnd(), saved: undefined } });
}

/** The text stays in the composer until the inbox shows it, in case it cannot be stored. */
function saveEdit(context: TuiContext): void {
  const { picked, editing, draft } = context.store.getState();
  if (!picked || !editing) return;
  const text = textOf(draft).trimEnd();
  if (text === '') return drop(context);
  if (text === editing.original) return leave(context);
  context.store.setState({ editing: { ...editing, saved: text } });
  context.send({ type: 'edit', id: picked, text });
}
