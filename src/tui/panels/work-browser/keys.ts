import type { AgentEvent } from '../../../protocol/event.ts';
import { isActive } from '../../../system/work-status.ts';
import { type Binding, listBindings, moveSelection, type TuiContext } from '../../bindings.ts';
import { emptyDraft, textOf } from '../../input/draft.ts';
import { editField } from '../../input/field.ts';
import type { Key } from '../../input/keys.ts';
import type { TuiState } from '../../state.ts';
import { activeWork, nonTeamWork } from '../background-work/index.ts';
import { isAlive } from '../team/members.ts';
import { logHeight, logRows } from './log.ts';
import {
  type BrowserPage,
  type BrowserOverlay,
  shownBrowser,
  listedWork,
  memberOf,
  selectedWork,
  workDraft,
} from './state.ts';
import { pageHeight, scrollableRows } from './team-pages.ts';

const PAGE_NAMES: Record<BrowserPage, string> = {
  team: 'members',
  tasks: 'tasks',
  mail: 'mail',
  work: 'agents',
};

const isScrollable = (state: TuiState): boolean => {
  const page = shownBrowser(state)?.page;
  return (page === 'tasks' || page === 'mail') && hiddenRows(state, page) > 0;
};

/** Moving between the panel's pages, and through the long ones. */
const PAGE_BINDINGS: Binding[] = [
  ...listBindings(isScrollable, scrollPage, 'to scroll'),
  ...(['team', 'tasks', 'mail', 'work'] as const).map((page): Binding => ({
    keys: ['tab'],
    hint: `for ${PAGE_NAMES[page]}`,
    when: (state) => nextPage(state) === page,
    run: (context) => openPage(context, page),
  })),
];

const isOpen = (state: TuiState): boolean => shownBrowser(state) !== undefined;
const isListing = (state: TuiState): boolean =>
  shownBrowser(state)?.watch === undefined && !!selectedWork(state);
const isWatching = (state: TuiState): boolean => shownBrowser(state)?.watch !== undefined;
const isOnAgent = (state: TuiState): boolean => isOpen(state) && selectedWork(state)?.kind === 'agent';
const canMessage = (state: TuiState): boolean => isWatching(state) && isOnAgent(state);
const canStop = (state: TuiState): boolean => {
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
    when: (state) => !state.overlay,
    run: open,
  },
];

export function editWorkMessage(context: TuiContext, key: Key): void {
  const state = context.store.getState();
  const work = selectedWork(state);
  const draft = work && canMessage(state) && editField(workDraft(state, work.id), key);
  if (draft) context.store.setState({ workDrafts: { ...state.workDrafts, [work.id]: draft } });
}

function update({ store }: TuiContext, change: (panel: BrowserOverlay) => Partial<BrowserOverlay>): void {
  const panel = shownBrowser(store.getState());
  if (panel) store.setState({ overlay: { ...panel, ...change(panel) } });
}

function open(context: TuiContext): void {
  const state = context.store.getState();
  openPage(context, state.view.team && activeWork(state).length === 0 ? 'team' : 'work');
  // Pinned, so that the selection stays put when the order changes.
  update(context, () => ({ selected: selectedWork(context.store.getState())?.id }));
}

function close(context: TuiContext): void {
  if (isWatching(context.store.getState())) unwatch(context);
  context.store.setState({ overlay: undefined });
}

function select(context: TuiContext, by: number): void {
  const state = context.store.getState();
  const work = listedWork(state);
  const selected = selectedWork(state);
  const at = work.findIndex(({ id }) => id === selected?.id);
  update(context, () => ({ selected: work[moveSelection(at, by, work.length)]?.id }));
}

function watch(context: TuiContext): void {
  const id = selectedWork(context.store.getState())?.id;
  update(context, () => ({ selected: id, watch: { view: { items: [], text: '' }, scrolled: undefined } }));
  context.send({ type: 'watch-work', id });
}

/** A host forgets what a client watched when its connection ends. */
export function watchAgain({ store, send }: TuiContext, event: AgentEvent): void {
  const panel = shownBrowser(store.getState());
  if (event.type === 'snapshot' && panel?.watch) send({ type: 'watch-work', id: panel.selected });
}

function unwatch(context: TuiContext): void {
  update(context, () => ({ watch: undefined }));
  context.send({ type: 'watch-work' });
}

function pageOf({ store }: TuiContext): number {
  return Math.max(1, logHeight(store.getState()) - 1);
}

function scroll(context: TuiContext, by: number): void {
  const state = context.store.getState();
  const current = shownBrowser(state)?.watch;
  if (!current) return;
  const { view, back: before } = current.scrolled ?? { view: current.view, back: 0 };
  const hidden = logRows(state, view).length - logHeight(state);
  const back = moveSelection(before, -by, hidden + 1);
  update(context, () => ({ watch: { ...current, scrolled: back > 0 ? { view, back } : undefined } }));
}

function sendMessage(context: TuiContext): void {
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

function takeOver(context: TuiContext): void {
  const work = selectedWork(context.store.getState());
  if (!work) return;
  close(context);
  context.send({ type: 'slash', name: 'takeover', argument: work.id });
}

function stop(context: TuiContext): void {
  const work = selectedWork(context.store.getState());
  if (!work) return;
  update(context, () => ({ selected: work.id }));
  context.send({ type: 'stop-work', id: work.id });
}

export function openPage({ store }: TuiContext, page: BrowserPage): void {
  store.setState({ overlay: { type: 'work', page, offset: 0, selected: undefined, watch: undefined } });
}

function nextPage(state: TuiState): BrowserPage | undefined {
  const panel = shownBrowser(state);
  if (!panel || panel.watch || !state.view.team) return undefined;
  const pages: BrowserPage[] = ['team', 'tasks', 'mail'];
  if (nonTeamWork(state).length > 0) pages.push('work');
  return pages[(pages.indexOf(panel.page) + 1) % pages.length];
}

function hiddenRows(state: TuiState, page: BrowserPage): number {
  return scrollableRows(state, page).length - pageHeight(state);
}

function scrollPage(context: TuiContext, by: number): void {
  update(context, ({ page, offset }) => {
    const positions = hiddenRows(context.store.getState(), page) + 1;
    return { offset: moveSelection(offset, page === 'mail' ? -by : by, positions) };
  });
}
