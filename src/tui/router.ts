import { PANELS } from './layout.tsx';
import { applies, type Binding, type TuiContext } from './bindings.ts';
import { chordOf, type Key } from './input/keys.ts';
import { KEY_LAYERS } from './panel.ts';
import { editComposer } from './panels/composer/actions.ts';
import { isComposing, isRecalling } from './panels/composer/state.ts';
import { isCompleting } from './panels/suggestions/keys.ts';
import type { TuiState } from './state.ts';

/** The first binding that matches wins. */
export const BINDINGS: Binding[] = KEY_LAYERS.flatMap((layer) =>
  PANELS.flatMap(({ keys }) => (keys?.layer === layer ? keys.bindings : [])),
);

const ROW_KEYS = new Set(['up', 'down', 'ctrl+p', 'ctrl+n']);

const movesInDraft = (state: TuiState): boolean =>
  isComposing(state) && !isCompleting(state) && !isRecalling(state);

/** A binding can also take one typed character, where no field has the keys. */
function characterOf({ type, text }: Extract<Key, { text: string }>): string {
  return type === 'text' && text.length === 1 ? text.replace(' ', 'space') : '';
}

/** The one place where keys arrive. */
export function routeKey(context: TuiContext, key: Key): void {
  const state = context.store.getState();
  if (state.hint) context.store.setState({ hint: undefined });

  const chord = key.type === 'key' ? chordOf(key) : characterOf(key);
  const binding = BINDINGS.find((each) => each.keys.includes(chord) && applies(each, state));
  // Moving between the lines of a draft must not pick one of an approval's choices.
  if (ROW_KEYS.has(chord) && movesInDraft(state) && editComposer(context, key)) return;

  if (binding) binding.run(context);
  else PANELS.find(({ field }) => field?.hasFocus(state))?.field?.edit(context, key);
}
