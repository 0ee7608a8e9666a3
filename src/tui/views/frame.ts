import { activeWork, dialogHasKeys, isComposing, shownDialog } from '../state/selectors.ts';
import type { State } from '../state/store.ts';
import { fit } from '../text/layout.ts';
import { progressRows, toolRows } from './activity.ts';
import { checklistRows } from './checklist.ts';
import { composerView } from './composer.ts';
import { dialogView } from './dialog.ts';
import { fieldView } from './field.ts';
import { finderView } from './finder/finder.ts';
import { firstRows, lastRows, stack, type View } from './rows.ts';
import { teamRows } from './team/summary.ts';
import { waitingRows } from './waiting.ts';
import { workRows } from './work.ts';
import { workPanelView } from './work-panel.ts';

const MAX_LIST_ROWS = 6;
/** The heading and a full team, which only a tall window has room for. */
const MAX_TEAM_ROWS = 8;
/** Enough for a one-line draft, so that an approval above it gets the rest. */
const COMPACT_COMPOSER_ROWS = 7;
const FRAMED_COMPOSER_FROM = 16;

/**
 * The whole live region. It is always shorter than the window, since rows that scroll off the top
 * cannot be redrawn: the controls get their rows first, and each other part shares what is left.
 */
export function composeFrame(state: State, now: number): View {
  const height = Math.max(1, state.size.rows - 1);
  const controls = controlsView(state, height, now);

  let spare = height - controls.rows.length;
  const claim = (rows: string[]): string[] => {
    spare -= rows.length;
    return rows;
  };
  const listLimit = (): number => Math.min(MAX_LIST_ROWS, Math.ceil(spare / 3));
  const gap = claim(lastRows([''], spare));
  const progress = claim(lastRows(progressRows(state, now), spare));
  const waiting = claim(waitingRows(state, listLimit(), now));
  const isListed = state.panel?.type === 'work';
  const teamLimit = isListed ? 0 : Math.min(MAX_TEAM_ROWS, Math.round(spare / 3));
  const team = claim(teamRows(state.team, state.size.columns, teamLimit, now));
  const background = isListed ? [] : activeWork(state);
  const work = claim(firstRows(workRows(background, state.size.columns, now), listLimit()));
  const checklist = claim(checklistRows(state, listLimit()));
  const tools = claim(toolRows(state, spare));
  const reply = lastRows(state.replyTail, spare);

  const below = stack(tools, gap, progress, checklist, team, work, waiting, controls);
  const rows = below.rows.map((row) => fit(row, state.size.columns));
  return cropped(stack(reply, { ...below, rows }), height);
}

function controlsView(state: State, height: number, now: number): View {
  const width = state.size.columns;
  if (state.panel?.type === 'work') return workPanelView(state, state.panel, height, now);
  if (state.panel) return finderView(state, state.panel, now);
  const dialog = shownDialog(state);
  if (!dialog) return composerView(state, height);
  const composer = isComposing(state) ? composerUnderDialog(state, height) : { rows: [] };
  return stack(
    dialogView(dialog, state.dialogs.length - 1, width, height - composer.rows.length, dialogHasKeys(state)),
    composer,
  );
}

/** In a short window its frame gives way to what is being approved. */
function composerUnderDialog(state: State, height: number): View {
  if (height >= FRAMED_COMPOSER_FROM) return composerView(state, COMPACT_COMPOSER_ROWS);
  return fieldView(state.draft, { width: state.size.columns, maxRows: 1, placeholder: '' });
}

/** In a window too small even for the controls, keeps the rows up to the cursor. */
function cropped(view: View, height: number): View {
  if (view.rows.length <= height) return view;
  const { rows, cursor } = view;
  const start = Math.max(0, (cursor?.y ?? 0) + 1 - height);
  return { rows: rows.slice(start, start + height), cursor: cursor && { x: cursor.x, y: cursor.y - start } };
}
