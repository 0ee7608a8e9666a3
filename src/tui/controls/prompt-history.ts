import { draftOf, emptyDraft } from '../input/draft.ts';
import { isSearchingPrompts } from '../state/composing.ts';
import { isComposing } from '../state/selectors.ts';
import type { State } from '../state/store.ts';
import type { Binding } from './binding.ts';
import { setDraft } from './composer.ts';
import type { Context } from './context.ts';

const canRecall = (state: State): boolean => isComposing(state) && !state.editing && !state.setAside;

/** These come last: Up reaches them only from the draft's first row, with no list to move in. */
export const HISTORY_BINDINGS: Binding[] = [
  {
    keys: ['up', 'ctrl+p'],
    help: 'Bring back an earlier prompt',
    when: canRecall,
    run: (context) => recall(context, 1),
  },
  { keys: ['down', 'ctrl+n'], when: canRecall, run: (context) => recall(context, -1) },
  { keys: ['ctrl+r'], help: 'Search earlier prompts', when: canRecall, run: startSearch },
];

export const LEAVE_SEARCH: Binding = {
  keys: ['esc', 'ctrl+c', 'ctrl+g'],
  hint: 'to go back',
  when: isSearchingPrompts,
  run({ store }) {
    store.setState(({ setAside = emptyDraft }) => ({ draft: setAside, setAside: undefined, completion: 0 }));
  },
};

/** Whatever was typed, in the draft or into a recalled prompt, is there again on the way back. */
function recall(context: Context, by: 1 | -1): void {
  const { prompts, draft, recall: current } = context.store.getState();
  const from = current?.index ?? -1;
  const index = from + by;
  const visited = new Map(current?.visited).set(from, draft);
  const prompt = prompts[index];
  const shown = visited.get(index) ?? (prompt === undefined ? undefined : draftOf(prompt));
  if (!shown) return;
  setDraft(context, shown);
  context.store.setState({ recall: { index, shown: index < 0 ? undefined : shown, visited } });
}

function startSearch(context: Context): void {
  context.store.setState(({ draft }) => ({ setAside: draft, draft: emptyDraft, completion: 0 }));
}
