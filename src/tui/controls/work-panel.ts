import { isActive } from '../../system/work-status.ts';
import { emptyDraft, textOf } from '../input/draft.ts';
import type { Key } from '../input/keys.ts';
import { activeWork, listedWork, selectedWork, workDraft, workPanel } from '../state/selectors.ts';
import type { State, WorkPanel } from '../state/store.ts';
import { isAlive, memberOf } from '../state/team.ts';
import { logHeight, logRows } from '../views/work-log.ts';
import { type Binding, listBindings } from './binding.ts';
import type { Context } from './context.ts';
import { editField } from './field.ts';
import { moveSelection } from './selection.ts';
import { openPage, PAGE_BINDINGS } from './team-pages.ts';

const isOpen = (state: State): boolean => workPanel(state) !== undefined;
const isListing = (state: State): boolean => workPanel(state)?.watch === undefined && !!selectedWork(state);
const isWatching = (state: State): boolean => workPanel(state)?.watch !== undefined;
const isOnAgent = (state: State): boolean => isOpen(state) && selectedWork(state)?.kind === 'agent';
const canMessage = (state: State): boolean => isWatching(state) && isOnAgent(state);
const canStop = (state: State): boolean => {
  const work = selectedWork(state);
  if (!work) return false;
  const member = memberOf(state, work.id);
  return member ? isAlive(member) : isActive(work);
};

/** The panel of agents, jobs and team members: a list, and from it one of them watched live. */
export const WORK_BINDINGS: Binding[] = [
  ...listBindings(isListing, select, 'to choose'),
  { keys: ['enter'], hint: 'to watch', when: isListing, run: watch },

  { keys: ['pageup'], when: isWatching, run: (context) => scroll(context, -pageOf(context)) },
  { keys: ['pagedown'], when: isWatching, run: (context) => scroll(context, pageOf(context)) },
  ...listBindings(isWatching, scroll, 'to scroll'),
  { keys: ['enter'], hint: 'to send', when: canMessage, run: sendMessage },

  ...PAGE_BINDINGS,
  { keys: ['ctrl+t'], hint: 'to take over', when: isOnAgent, run: takeOver },
  { keys: ['ctrl+x'], hint: 'to stop', when: canStop, run: stop },
  { keys: ['esc'], hint: 'to go back', when: isWatching, run: unwatch },
  { keys: ['esc'], hint: 'to close', when: (state) => isOpen(state) && !isWatching(state), run: close },
  { keys: ['ctrl+o', 'ctrl+c'], when: isOpen, run: close },
  {
    keys: ['ctrl+o'],
    help: 'List agents and jobs, to watch, message or stop one',
    when: (state) => !state.panel,
    run: open,
  },
];

export function editWorkMessage(context: Context, key: Key): void {
  const state = context.store.getState();
  const work = selectedWork(state);
  const draft = work && canMessage(state) && editField(workDraft(state, work.id), key);
  if (draft) context.store.setState({ workDrafts: { ...state.workDrafts, [work.id]: draft } });
}

function update({ store }: Context, change: (panel: WorkPanel) => Partial<WorkPanel>): void {
  const panel = workPanel(store.getState());
  if (panel) store.setState({ panel: { ...panel, ...change(panel) } });
}

function open(context: Context): void {
  const state = context.store.getState();
  openPage(context, state.team && activeWork(state).length === 0 ? 'team' : 'work');
  // Pinned, so that the selection stays put when the order changes.
  update(context, () => ({ selected: selectedWork(context.store.getState())?.id }));
}

function close(context: Context): void {
  if (isWatching(context.store.getState())) unwatch(context);
  context.store.setState({ panel: undefined });
}

function select(context: Context, by: number): void {
  const state = context.store.getState();
  const work = listedWork(state);
  const selected = selectedWork(state);
  const at = work.findIndex(({ id }) => id === selected?.id);
  update(context, () => ({ selected: work[moveSelection(at, by, work.length)]?.id }));
}

function watch(context: Context): void {
  const id = selectedWork(context.store.getState())?.id;
  update(context, () => ({ selected: id, watch: { view: { items: [], text: '' }, scrolled: undefined } }));
  context.send({ type: 'watch-work', id });
}

function unwatch(context: Context): void {
  update(context, () => ({ watch: undefined }));
  context.send({ type: 'watch-work' });
}

function pageOf({ store }: Context): number {
  return Math.max(1, logHeight(store.getState()) - 1);
}

function scroll(context: Context, by: number): void {
  const state = context.store.getState();
  const current = workPanel(state)?.watch;
  if (!current) return;
  const { view, back: before } = current.scrolled ?? { view: current.view, back: 0 };
  const hidden = logRows(state, view).length - logHeight(state);
  const back = moveSelection(before, -by, hidden + 1);
  update(context, () => ({ watch: { ...current, scrolled: back > 0 ? { view, back } : undefined } }));
}

function sendMessage(context: Context): void {
  const state = context.store.getState();
  const work = selectedWork(state);
  const text = work && textOf(workDraft(state, work.id)).trim();
  if (!work || !text) return;
  const messageId = crypto.randomUUID();
  context.store.setState({
    workDrafts: { ...state.workDrafts, [work.id]: emptyDraft },
    workOutbox: [...state.workOutbox, { id: messageId, to: work.id, text }],
  });
  update(context, (panel) => ({
    watch: panel.watch && { ...panel.watch, unread: isActive(work) ? text : undefined },
  }));
  context.send({ type: 'message-work', id: work.id, text, messageId });
}

function takeOver(context: Context): void {
  const work = selectedWork(context.store.getState());
  if (!work) return;
  close(context);
  context.send({ type: 'slash', name: 'takeover', argument: work.id });
}

function stop(context: Context): void {
  const work = selectedWork(context.store.getState());
  if (!work) return;
  update(context, () => ({ selected: work.id }));
  context.send({ type: 'stop-work', id: work.id });
}
