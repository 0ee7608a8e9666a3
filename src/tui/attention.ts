import type { LiveSession } from '../protocol/live.ts';
import { oneLine, plural } from '../system/text.ts';
import { hasWork } from '../system/work-status.ts';
import { DASHBOARD_KEY } from './panels/dashboard/keys.ts';
import { titleOf } from './panels/dashboard/list.ts';
import { isOnScreen, needsYou, othersInNeed } from './panels/dashboard/state.ts';
import type { TuiState, TuiStore } from './state.ts';
import { renderItem } from './text/item.ts';

const SAVE_TITLE = '\x1b[22;2t';
/** Emptied first, for terminals that cannot restore it. */
const RESTORE_TITLE = '\x1b]2;\x07\x1b[23;2t';
const MAX_CUT_OFF = 3;

/** Sets the terminal's title while a session needs the user. Returns how to stop and restore the title. */
export function showNeedsInTitle(store: TuiStore, write: (text: string) => void): () => void {
  let shown: string | undefined;
  const show = (title: string | undefined): void => {
    if (title === shown) return;
    write(title ? `${shown ? '' : SAVE_TITLE}\x1b]2;● ${title} · baton\x07` : RESTORE_TITLE);
    shown = title;
  };
  const unsubscribe = store.subscribe((state) => show(needsOf(state)));
  return () => {
    unsubscribe();
    show(undefined);
  };
}

function needsOf(state: TuiState): string | undefined {
  const { view } = state;
  const others = othersInNeed(state).length;
  // Without work, a question is a menu that the user opened.
  if (!state.isDetached && view.questions.length > 0 && hasWork(view))
    return others > 0 ? needsYou(others + 1, 'session') : 'Needs you';
  return others > 0 ? needsYou(others, 'session') : undefined;
}

/** What to say at start about the sessions that are live, and those that were cut off in this folder. */
export function startNotes(state: TuiState, cutOff: LiveSession[]): string[] {
  const row = (level: 'info' | 'warning', text: string): string[] =>
    renderItem({ type: 'info', id: '', at: 0, level, text }, state.size.columns);
  const live = (state.sessions ?? []).filter((each) => each.state !== 'ended' && !isOnScreen(state, each));
  const lost = cutOff.filter((each) => !isOnScreen(state, each));
  const count = `${plural(live.length, 'other session is', 'other sessions are')} live`;
  return [
    ...(live.length > 0 ? row('info', `${count}. ${DASHBOARD_KEY} or /sessions lists them.`) : []),
    ...lost.slice(0, MAX_CUT_OFF).flatMap((each) => {
      const id = oneLine(each.id.slice(0, 8));
      return row('warning', `"${titleOf(each, 30)}" was cut off. /resume ${id} goes on.`);
    }),
    ...(lost.length > MAX_CUT_OFF
      ? row('warning', `So were ${lost.length - MAX_CUT_OFF} more. /resume lists them.`)
      : []),
  ];
}
