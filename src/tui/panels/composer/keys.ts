import { hasWork } from '../../../system/work-status.ts';
import type { Binding, TuiContext } from '../../bindings.ts';
import { draftOf, emptyDraft, pasteAtCursor } from '../../input/draft.ts';
import { canBackground, isRunning, type TuiState } from '../../state.ts';
import { DETAILS_KEY } from '../../text/item.ts';
import { clearDraft, openPaste, setDraft, submitDraft } from './actions.ts';
import { attachClipboard, takesImages } from './images.ts';
import { hasDraft, isComposing, isSearchingPrompts } from './state.ts';

const QUIT_HINT = 'Press ctrl+c again to quit';

const canRecall = (state: TuiState): boolean => isComposing(state) && !state.editing && !state.setAside;

/** These come last: Up reaches them only from the draft's first row, with no list to move in. */
const HISTORY_BINDINGS: Binding[] = [
  {
    keys: ['up', 'ctrl+p'],
    help: 'Bring back an earlier prompt',
    when: canRecall,
    run: (context) => recall(context, 1),
  },
  { keys: ['down', 'ctrl+n'], when: canRecall, run: (context) => recall(context, -1) },
  { keys: ['ctrl+r'], help: 'Search earlier prompts', when: canRecall, run: startSearch },
];

/** The last to be offered a key, so those that work everywhere are here too. */
export const COMPOSER_BINDINGS: Binding[] = [
  {
    keys: ['enter'],
    help: 'Send, or steer a run at its next step; when empty, send held messages',
    when: isComposing,
    run: (context) => submitDraft(context, 'next-step'),
  },
  {
    keys: ['tab'],
    help: 'Queue the message for after this run',
    when: (state) => isComposing(state) && isRunning(state) && hasDraft(state),
    run: (context) => submitDraft(context, 'after-run'),
  },
  {
    keys: ['shift+tab'],
    help: 'Change the approval mode: prompt, edits, plan, sandbox, strict',
    when: isComposing,
    run: ({ send }) => send({ type: 'slash', name: 'approval', argument: 'next' }),
  },
  { keys: ['esc'], help: 'Interrupt', when: isRunning, run: ({ send }) => send({ type: 'interrupt' }) },
  {
    keys: ['ctrl+b'],
    help: 'Send the running command or agent to the background',
    when: canBackground,
    run: ({ send }) => send({ type: 'background' }),
  },
  { keys: ['ctrl+c'], when: hasDraft, run: clearDraft },
  {
    keys: ['ctrl+c'],
    // The hint lets a second press quit even if the run ignores the interrupt.
    when: (state) => isRunning(state) && state.hint !== QUIT_HINT,
    run: ({ send, store }) => {
      send({ type: 'interrupt' });
      store.setState({ hint: QUIT_HINT });
    },
  },
  {
    keys: ['ctrl+c'],
    // The run was told to stop by the first press, so only other work is worth a question.
    when: (state) => isRunning(state) && !hasWork({ ...state.view, status: { state: 'idle' } }),
    run: ({ leave }) => leave('stop'),
  },
  { keys: ['ctrl+c'], help: 'Clear the draft, then interrupt, then quit', run: ({ quit }) => quit() },
  {
    keys: ['ctrl+d'],
    help: 'Quit, when the draft is empty',
    when: (state) => isComposing(state) && !hasDraft(state) && !state.setAside,
    run: ({ quit }) => quit(),
  },
  {
    keys: [DETAILS_KEY],
    help: 'Show tool output and reasoning in full',
    run: ({ viewer }) => viewer.showDetails(),
  },
  ...HISTORY_BINDINGS,
  {
    keys: ['ctrl+g'],
    help: 'Edit the draft in $VISUAL or $EDITOR',
    when: isComposing,
    run: ({ services }) => services.editDraft(),
  },
  {
    keys: ['ctrl+v'],
    help: 'Attach a copied image, or open a collapsed paste',
    when: (state) => isComposing(state) && pasteAtCursor(state.draft) !== undefined,
    run: openPaste,
  },
  {
    keys: ['ctrl+v'],
    when: (state) => isComposing(state) && takesImages(state),
    run: attachClipboard,
  },
  { keys: ['ctrl+z'], help: 'Suspend to the shell', run: ({ suspend }) => suspend() },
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
function recall(context: TuiContext, by: 1 | -1): void {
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

function startSearch(context: TuiContext): void {
  context.store.setState(({ draft }) => ({ setAside: draft, draft: emptyDraft, completion: 0 }));
}
