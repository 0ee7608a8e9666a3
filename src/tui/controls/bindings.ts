import { pasteAtCursor } from '../input/draft.ts';
import {
  canBackground,
  dialogHasKeys,
  hasDraft,
  isComposing,
  isRunning,
  MAX_NUMBERED,
  shownDialog,
} from '../state/selectors.ts';
import type { State } from '../state/store.ts';
import { DETAILS_KEY } from '../text/item.ts';
import { applies, type Binding, PAGE } from './binding.ts';
import { COMPLETION_BINDINGS } from './completion.ts';
import { clearDraft, openPaste, submitDraft } from './composer.ts';
import { confirmChoice, leaveDialog, moveChoice, scrollDetails, takesArrow } from './dialog.ts';
import { FINDER_BINDINGS } from './finder-keys.ts';
import { HISTORY_BINDINGS } from './prompt-history.ts';
import { PICK_BINDING, WAITING_BINDINGS } from './waiting.ts';
import { WORK_BINDINGS } from './work-panel.ts';

const QUIT_HINT = 'Press ctrl+c again to quit';

const hasDetails = (state: State): boolean => {
  const question = shownDialog(state)?.question;
  return (
    question !== undefined &&
    (question.choices.length <= MAX_NUMBERED || Boolean(question.body ?? question.diff))
  );
};

/** The first binding that matches wins. A key that none takes edits the focused text. */
export const BINDINGS: Binding[] = [
  ...FINDER_BINDINGS,
  ...WORK_BINDINGS,

  ...COMPLETION_BINDINGS,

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

  ...WAITING_BINDINGS,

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
    help: 'Change the approval mode: prompt, edits, strict',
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
    run: ({ reader }) => reader.showDetails(),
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
    help: 'Open the collapsed paste before the cursor',
    when: (state) => isComposing(state) && pasteAtCursor(state.draft) !== undefined,
    run: openPaste,
  },
  { keys: ['ctrl+z'], help: 'Suspend to the shell', run: ({ suspend }) => suspend() },
];
