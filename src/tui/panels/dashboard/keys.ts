import type { Question } from '../../../protocol/question.ts';
import { type Binding, listBindings, moveSelection, PAGE, type TuiContext } from '../../bindings.ts';
import { type Draft, emptyDraft, textOf } from '../../input/draft.ts';
import { editField } from '../../input/field.ts';
import type { Key } from '../../input/keys.ts';
import type { TuiState, TuiStore } from '../../state.ts';
import { isComposing } from '../composer/state.ts';
import { type Dialog, dialogFor, MAX_NUMBERED, numberedChoice } from '../dialog/state.ts';
import { ARMING_MS, confirmed, left, moved, paged, type Step, typed } from '../dialog/steps.ts';
import {
  type Action,
  addressOf,
  changeDashboard,
  isOnScreen,
  NEW_TASK,
  type NewSession,
  shownDashboard,
  selectedSession,
} from './state.ts';

export const DASHBOARD_KEY = 'ctrl+l';

type Condition = (state: TuiState) => boolean;

const actionOf = (state: TuiState): Action | undefined => shownDashboard(state)?.action;
const isIn =
  (type: Action['type']): Condition =>
  (state) =>
    actionOf(state)?.type === type;
const inList: Condition = (state) => shownDashboard(state) !== undefined && !actionOf(state);
const onSession: Condition = (state) => inList(state) && selectedSession(state) !== undefined;
const onLive: Condition = (state) => onSession(state) && selectedSession(state)?.state !== 'ended';
const hasTask: Condition = (state) => textOf(sessionDraft(state)).trim() !== '';

export const DASHBOARD_BINDINGS: Binding[] = [
  {
    keys: [DASHBOARD_KEY],
    help: 'List the live sessions',
    when: isComposing,
    run: ({ dashboard }) => dashboard.open(),
  },

  ...listBindings(inList, select),
  { keys: ['enter'], when: onSession, hint: 'open', run: openSelected },
  {
    keys: ['space'],
    when: (state) => onSession(state) && peekedQuestion(state) !== undefined,
    hint: 'answer',
    run: beginAnswer,
  },
  {
    keys: ['space'],
    // Until its question has come, a reply would take the keys that were meant to answer it.
    when: (state) =>
      onSession(state) &&
      !peekedQuestion(state) &&
      (selectedSession(state)?.state !== 'needs-you' || shownDashboard(state)?.peek !== undefined),
    hint: 'reply',
    run: ({ store }) => act(store, { type: 'reply' }),
  },
  {
    keys: ['n'],
    when: inList,
    hint: 'new',
    run: ({ store }) => act(store, { type: 'new', agent: 'baton', worktree: false, machine: undefined }),
  },
  { keys: ['ctrl+x'], when: onLive, hint: 'stop', run: ({ store }) => act(store, { type: 'stop' }) },
  { keys: ['/'], when: inList, hint: 'search history', run: ({ finder }) => finder.open('') },
  {
    keys: ['esc', 'ctrl+c', 'ctrl+d'],
    when: (state) => inList(state) && state.isDetached,
    hint: 'quit',
    run: ({ leave }) => leave('detach'),
  },
  {
    keys: ['esc', 'ctrl+c', DASHBOARD_KEY],
    when: (state) => inList(state) && !state.isDetached,
    hint: 'close',
    run: ({ store }) => store.setState({ overlay: undefined }),
  },

  { keys: ['ctrl+x'], when: isIn('stop'), hint: 'again to stop it', run: stopSelected },
  { keys: ['enter'], when: isIn('reply'), hint: 'send', run: sendReply },

  { keys: ['enter'], when: (state) => isIn('new')(state) && hasTask(state), hint: 'start', run: startNew },
  { keys: ['enter'], when: isIn('new'), hint: 'open', hintWhen: (s) => !hasTask(s), run: startNew },
  {
    keys: ['tab'],
    when: isIn('new'),
    hint: 'agent',
    run: changeNew(({ agent }, { agents }) => ({ agent: agents[agents.indexOf(agent) + 1] ?? 'baton' })),
  },
  {
    keys: ['ctrl+t'],
    when: isIn('new'),
    hint: 'worktree',
    run: changeNew(({ worktree }) => ({ worktree: !worktree })),
  },
  {
    keys: ['shift+tab'],
    when: (state) => isIn('new')(state) && state.startChoices.machines.length > 0,
    hint: 'machine',
    run: changeNew(({ machine = '' }, { machines }) => ({
      machine: machines[machines.indexOf(machine) + 1],
    })),
  },

  ...Object.entries({ up: -1, 'ctrl+p': -1, down: 1, 'ctrl+n': 1 }).map(([key, by]) =>
    answerBinding([key], (dialog) => moved(dialog, by)),
  ),
  answerBinding(['pageup'], (dialog, { size }) => paged(dialog, -PAGE, size)),
  answerBinding(['pagedown'], (dialog, { size }) => paged(dialog, PAGE, size)),
  answerBinding(['enter'], (dialog) => (dialog.armed ? confirmed(dialog) : {})),
  // Here Esc is pressed to get back to the list, so it does not refuse.
  answerBinding(['esc', 'ctrl+c'], left, ({ input, question }) => !!input && question.choices.length > 1),

  {
    keys: ['esc', 'ctrl+c'],
    when: (state) => actionOf(state) !== undefined,
    hint: 'back',
    run: ({ store }) => act(store, undefined),
  },
];

function peekedQuestion(state: TuiState): Question | undefined {
  const peek = shownDashboard(state)?.peek;
  return typeof peek === 'object' ? peek.questions[0] : undefined;
}

function draftKey(state: TuiState): string {
  return isIn('new')(state) ? NEW_TASK : (shownDashboard(state)?.selected ?? NEW_TASK);
}

export function sessionDraft(state: TuiState): Draft {
  return state.sessionDrafts[draftKey(state)] ?? emptyDraft;
}

function setDraft(store: TuiStore, draft: Draft): void {
  store.setState((state) => ({ sessionDrafts: { ...state.sessionDrafts, [draftKey(state)]: draft } }));
}

export function editDashboard(context: TuiContext, key: Key): void {
  const { store } = context;
  const action = actionOf(store.getState());
  if (action?.type === 'stop') act(store, undefined);
  else if (action?.type === 'answer') {
    // A digit only selects, as it does in any question that came unasked.
    const selected = key.type === 'text' ? numberedChoice(action.dialog, key.text) : undefined;
    const takesText = action.dialog.input || !action.dialog.guarded;
    if (selected !== undefined) takeStep(context, { selected });
    else if (takesText) takeStep(context, typed(action.dialog, key));
    // Whoever types words takes this for a reply, and their Enter must not approve anything.
    else if (key.type !== 'key') takeStep(context, { armed: false, seen: true });
  } else if (action) {
    const edited = editField(sessionDraft(store.getState()), key);
    if (edited) setDraft(store, edited);
  }
}

function act(store: TuiStore, action: Action | undefined): void {
  changeDashboard(store, { action });
}

function select({ store }: TuiContext, by: number): void {
  const state = store.getState();
  const addresses = (state.sessions ?? []).map(addressOf);
  const at = addresses.indexOf(shownDashboard(state)?.selected ?? '');
  changeDashboard(store, { selected: addresses[moveSelection(at, by, addresses.length)] });
}

function openSelected({ store, dashboard, goTo }: TuiContext): void {
  const state = store.getState();
  const session = selectedSession(state);
  if (session && !isOnScreen(state, session)) goTo(dashboard.targetOf(session));
  else store.setState({ overlay: undefined });
}

function stopSelected({ store, dashboard }: TuiContext): void {
  const session = selectedSession(store.getState());
  act(store, undefined);
  if (session) dashboard.stop(session);
}

/** Empties the field and goes back to the list. */
function takeText(store: TuiStore): string {
  const text = textOf(sessionDraft(store.getState())).trim();
  setDraft(store, emptyDraft);
  act(store, undefined);
  return text;
}

function sendReply({ store, dashboard }: TuiContext): void {
  const session = selectedSession(store.getState());
  const text = takeText(store);
  if (session && text) dashboard.reply(session, text);
}

function startNew({ store, dashboard, goTo }: TuiContext): void {
  const choices = actionOf(store.getState());
  if (choices?.type !== 'new') return;
  const task = takeText(store);
  if (task) dashboard.start(choices, task);
  else goTo(dashboard.targetOfNew(choices));
}

function changeNew(
  change: (choices: NewSession, offered: TuiState['startChoices']) => Partial<NewSession>,
): Binding['run'] {
  return ({ store }) => {
    const state = store.getState();
    const action = actionOf(state);
    if (action?.type === 'new') act(store, { ...action, ...change(action, state.startChoices) });
  };
}

function shownAnswer(state: TuiState): Dialog | undefined {
  const action = actionOf(state);
  return action?.type === 'answer' ? action.dialog : undefined;
}

/** It may have come just as Space was pressed for a reply, so Enter answers only once there was time to see it. */
function beginAnswer(context: TuiContext): void {
  const { store } = context;
  const question = peekedQuestion(store.getState());
  if (!question) return;
  const { kind, choices } = question;
  const guarded = kind === 'approval' || (choices.length > 1 && choices.length <= MAX_NUMBERED);
  const dialog = dialogFor(question, guarded);
  act(store, { type: 'answer', dialog });
  setTimeout(() => {
    const shown = shownAnswer(store.getState());
    if (shown?.question === question && !shown.seen) takeStep(context, { armed: true, seen: true });
  }, ARMING_MS).unref();
}

function answerBinding(
  keys: string[],
  step: (dialog: Dialog, state: TuiState) => Step,
  applies: (dialog: Dialog) => boolean = () => true,
): Binding {
  return {
    keys,
    when(state) {
      const dialog = shownAnswer(state);
      return dialog !== undefined && applies(dialog);
    },
    run(context) {
      const state = context.store.getState();
      const dialog = shownAnswer(state);
      if (dialog) takeStep(context, step(dialog, state));
    },
  };
}

function takeStep({ store, dashboard }: TuiContext, step: Step): void {
  const dialog = shownAnswer(store.getState());
  if (!dialog) return;
  if (!('type' in step)) return act(store, { type: 'answer', dialog: { ...dialog, ...step } });
  act(store, undefined);
  dashboard.send({ type: 'answer', id: dialog.question.id, answer: step });
}
