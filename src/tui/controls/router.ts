import { chordOf, type Key } from '../input/keys.ts';
import { isRecalling } from '../state/composing.ts';
import { isComposing } from '../state/selectors.ts';
import type { State } from '../state/store.ts';
import { applies } from './binding.ts';
import { BINDINGS } from './bindings.ts';
import { isCompleting } from './completion.ts';
import { editComposer } from './composer.ts';
import type { Context } from './context.ts';
import { editDialog } from './dialog.ts';
import { editQuery } from './finder-keys.ts';
import { editWorkMessage } from './work-panel.ts';

const ROW_KEYS = new Set(['up', 'down', 'ctrl+p', 'ctrl+n']);

const movesInDraft = (state: State): boolean =>
  isComposing(state) && !isCompleting(state) && !isRecalling(state);

/** The one place where keys arrive. */
export function routeKey(context: Context, key: Key): void {
  const state = context.store.getState();
  if (state.hint) context.store.setState({ hint: undefined });

  const chord = key.type === 'key' ? chordOf(key) : '';
  const binding = BINDINGS.find((each) => each.keys.includes(chord) && applies(each, state));
  // Moving between the lines of a draft must not pick one of an approval's choices.
  if (ROW_KEYS.has(chord) && movesInDraft(state) && editComposer(context, key)) return;

  if (binding) binding.run(context);
  else if (state.panel?.type === 'finder') editQuery(context, key);
  else if (state.panel) editWorkMessage(context, key);
  else if (isComposing(state)) editComposer(context, key);
  else editDialog(context, key);
}
