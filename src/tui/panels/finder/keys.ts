import type { SessionHit, TakeoverRequest } from '../../../protocol/history.ts';
import { type Binding, keyHints, listBindings, moveSelection, type TuiContext } from '../../bindings.ts';
import { editField } from '../../input/field.ts';
import type { Key } from '../../input/keys.ts';
import type { TuiState } from '../../state.ts';
import { finderLayout } from './layout.ts';
import { scrollPreview } from './preview.ts';
import { isCurrentSession, shownFinder, selectedHit } from './state.ts';

const isHandingOff = (state: TuiState): boolean => shownFinder(state)?.handOff !== undefined;
const hasTargets = (state: TuiState): boolean => Boolean(shownFinder(state)?.handOff?.agents.length);
const isSearching = (state: TuiState): boolean => shownFinder(state) !== undefined && !isHandingOff(state);
const isDeleted = (state: TuiState): boolean =>
  isSearching(state) && selectedHit(shownFinder(state))?.resumable === false;
const hasHits = (state: TuiState): boolean => shownFinder(state)?.hits?.length !== 0;
const mayResume = (state: TuiState): boolean => hasHits(state) && !isDeleted(state);

/** Plain control keys only: terminals and tmux swallow or garble Alt and modified Enter. */
export const FINDER_BINDINGS: Binding[] = [
  ...listBindings(hasTargets, moveHandOff, 'choose'),
  { keys: ['enter'], when: hasTargets, hint: 'continue here', run: (context) => handOff(context, {}) },
  {
    keys: ['ctrl+t'],
    when: hasTargets,
    hint: 'new pane',
    run: (context) => handOff(context, { where: 'terminal' }),
  },
  {
    keys: ['esc', 'ctrl+c'],
    when: isHandingOff,
    hint: 'back',
    run: ({ finder }) => finder.change(() => ({ handOff: undefined })),
  },

  { keys: ['enter'], when: isDeleted, hint: 'continue in…', run: (context) => takeOver(context, {}) },
  {
    keys: ['enter'],
    when: isSearching,
    hint: 'take over',
    hintWhen: mayResume,
    run: (context) => takeOver(context, {}),
  },
  {
    keys: ['ctrl+t'],
    when: isSearching,
    hint: 'new pane',
    hintWhen: mayResume,
    run: (context) => takeOver(context, { where: 'terminal' }),
  },
  {
    keys: ['ctrl+o'],
    when: isSearching,
    hint: 'continue in…',
    hintWhen: mayResume,
    run: (context) => context.finder.withSelection((hit) => offerHandOff(context, hit)),
  },
  { keys: ['ctrl+g'], when: isSearching, hint: 'ask', hintWhen: hasHits, run: askSelected },
  { keys: ['esc', 'ctrl+c'], when: isSearching, hint: 'close', run: closeFinder },
  { keys: ['tab'], when: isSearching, hint: 'agent', run: nextAgent },
  { keys: ['shift+tab'], when: isSearching, hint: 'folder', run: toggleWorkspace },
  { keys: ['pageup', 'shift+up'], when: isSearching, run: (context) => turnPreview(context, -1) },
  { keys: ['pagedown', 'shift+down'], when: isSearching, run: (context) => turnPreview(context, 1) },
  ...listBindings(isSearching, ({ finder }, by) =>
    finder.change(({ selected, hits = [] }) => ({ selected: moveSelection(selected, by, hits.length) })),
  ),
];

export function finderHints(state: TuiState): string {
  return keyHints(FINDER_BINDINGS, state);
}

export function editQuery({ finder }: TuiContext, key: Key): void {
  finder.change(({ query, handOff: choosing }) => ({ query: (!choosing && editField(query, key)) || query }));
}

type Placement = Pick<TakeoverRequest, 'where'>;

function closeFinder({ store }: TuiContext): void {
  store.setState({ overlay: undefined });
}

function takeOver(context: TuiContext, placement: Placement): void {
  context.finder.withSelection((hit) => {
    // Its own agent cannot resume a deleted transcript, but the index can hand it on.
    if (!hit.resumable) return offerHandOff(context, hit);
    closeFinder(context);
    if (isCurrentSession(context.store.getState().view.info, hit))
      context.store.setState({ hint: 'You are already in that session.' });
    else context.send({ type: 'takeover', request: { agent: hit.agent, id: hit.id, ...placement } });
  });
}

/** The session then asks for the question. */
function askSelected(context: TuiContext): void {
  context.finder.withSelection(({ agent, id }) => {
    closeFinder(context);
    context.send({ type: 'slash', name: 'ask-session', argument: `${agent}:${id}` });
  });
}

function offerHandOff({ finder }: TuiContext, hit: SessionHit): void {
  finder.change(({ installed = [] }) => {
    const others = installed.filter((agent) => agent !== hit.agent || !hit.resumable);
    return { handOff: { hit, agents: others, selected: 0 } };
  });
}

function moveHandOff({ finder }: TuiContext, by: number): void {
  finder.change(({ handOff: menu }) => ({
    handOff: menu && { ...menu, selected: moveSelection(menu.selected, by, menu.agents.length) },
  }));
}

function handOff(context: TuiContext, placement: Placement): void {
  const menu = shownFinder(context.store.getState())?.handOff;
  const target = menu?.agents[menu.selected];
  if (!menu || !target) return;
  closeFinder(context);
  const { agent, id } = menu.hit;
  context.send({ type: 'takeover', request: { agent, id, with: target, ...placement } });
}

/** Each agent in turn, and after the last one all of them. */
function nextAgent({ finder }: TuiContext): void {
  finder.change(({ agent, agents }) => ({ agent: agents[agents.findIndex((name) => name === agent) + 1] }));
}

function toggleWorkspace({ finder, store }: TuiContext): void {
  finder.change(({ workspace }) => ({
    workspace: workspace ? undefined : store.getState().view.info?.workspace,
  }));
}

function turnPreview({ finder, store }: TuiContext, pages: number): void {
  const state = store.getState();
  finder.change((panel) => {
    const { preview: area } = finderLayout(state.size, panel, finderHints(state));
    return { preview: panel.preview && scrollPreview(panel.preview, area, pages) };
  });
}
