import type { Image } from '../../../protocol/transcript.ts';
import type { TuiContext } from '../../bindings.ts';
import { prepended } from '../../input/field.ts';
import { definePanel } from '../../define-panel.tsx';
import { isRunning, type TuiState } from '../../state.ts';
import { hasDraft, isComposing } from '../composer/state.ts';

declare module '../../state.ts' {
  interface TuiState {
    /** Those of the prompt that came back, which is no longer in the conversation. Its text has their labels. */
    rewoundImages: Image[];
  }
}

const REWIND_HINT = 'Press esc again to rewind';

function canRewind(state: TuiState): boolean {
  if (!isComposing(state) || hasDraft(state) || isRunning(state)) return false;
  return state.view.earlier > 0 || state.view.items.some(({ type }) => type === 'user');
}

const rewind = ({ send }: TuiContext): void => send({ type: 'slash', name: 'rewind', argument: '' });

/** Esc Esc, and the prompt that comes back. The session asks the questions, so there is nothing to draw. */
export const Rewind = definePanel({
  select: () => false,
  draw: () => [],
  initial: { rewoundImages: [] },
  reduce({ draft }, event) {
    if (event.type !== 'draft') return {};
    return { draft: prepended(event.text, draft, '\n'), rewoundImages: event.images ?? [] };
  },
  keys: {
    layer: 'composer',
    bindings: [
      { keys: ['esc'], when: (state) => canRewind(state) && state.hint === REWIND_HINT, run: rewind },
      // A terminal sends two quick presses as it does Alt+Esc.
      { keys: ['alt+esc'], when: canRewind, run: rewind },
      {
        keys: ['esc'],
        help: 'Twice, when idle: rewind to an earlier prompt',
        when: canRewind,
        run: ({ store }) => store.setState({ hint: REWIND_HINT }),
      },
    ],
  },
});
