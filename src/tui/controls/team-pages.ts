import { separateWork, workPanel } from '../state/selectors.ts';
import type { Page, State } from '../state/store.ts';
import { pageHeight, scrollableRows } from '../views/team/pages.ts';
import { type Binding, listBindings } from './binding.ts';
import type { Context } from './context.ts';
import { moveSelection } from './selection.ts';

const PAGE_NAMES: Record<Page, string> = { team: 'members', tasks: 'tasks', mail: 'mail', work: 'agents' };

const isScrollable = (state: State): boolean => {
  const page = workPanel(state)?.page;
  return (page === 'tasks' || page === 'mail') && hiddenRows(state, page) > 0;
};

/** Moving between the panel's pages, and through the long ones. */
export const PAGE_BINDINGS: Binding[] = [
  ...listBindings(isScrollable, scroll, 'to scroll'),
  ...(['team', 'tasks', 'mail', 'work'] as const).map((page): Binding => ({
    keys: ['tab'],
    hint: `for ${PAGE_NAMES[page]}`,
    when: (state) => nextPage(state) === page,
    run: (context) => openPage(context, page),
  })),
];

export function openPage({ store }: Context, page: Page): void {
  store.setState({ panel: { type: 'work', page, offset: 0, selected: undefined, watch: undefined } });
}

function nextPage(state: State): Page | undefined {
  const panel = workPanel(state);
  if (!panel || panel.watch || !state.team) return undefined;
  const pages: Page[] = ['team', 'tasks', 'mail'];
  if (separateWork(state).length > 0) pages.push('work');
  return pages[(pages.indexOf(panel.page) + 1) % pages.length];
}

function hiddenRows(state: State, page: Page): number {
  return scrollableRows(state, page).length - pageHeight(state);
}

function scroll({ store }: Context, by: number): void {
  const state = store.getState();
  const panel = workPanel(state);
  if (!panel) return;
  const places = hiddenRows(state, panel.page) + 1;
  const offset = moveSelection(panel.offset, panel.page === 'mail' ? -by : by, places);
  store.setState({ panel: { ...panel, offset } });
}
