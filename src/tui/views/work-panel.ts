import { oneLine, plural } from '../../protocol/text.ts';
import type { Work } from '../../protocol/work.ts';
import { keyHints } from '../controls/binding.ts';
import { WORK_BINDINGS } from '../controls/work-panel.ts';
import { listedWork, selectedWork, workDraft } from '../state/selectors.ts';
import type { State, Watch, WorkPanel } from '../state/store.ts';
import { memberOf } from '../state/team.ts';
import { INDENT } from '../text/layout.ts';
import { theme } from '../theme.ts';
import { fieldView } from './field.ts';
import { dotted, labelledRule, rule, scrolled, stack, type View } from './rows.ts';
import { memberRows } from './team/members.ts';
import { teamPageRows } from './team/pages.ts';
import { workRows } from './work.ts';
import { logHeight, logRows } from './work-log.ts';

const MAX_LIST_ROWS = 12;
/** Two rules, the heading and the keys. */
const FRAME_ROWS = 4;

export function workPanelView(state: State, panel: WorkPanel, height: number, now: number): View {
  const width = state.size.columns;
  const work = selectedWork(state);
  if (!work || !panel.watch) {
    const rows =
      panel.page === 'work' ? listRows(state, height - FRAME_ROWS, now) : teamPageRows(state, panel, now);
    return stack([rule(width)], rows, [rule(width), footer(state)]);
  }

  const member = memberOf(state, work.id);
  const placeholder = `Message ${oneLine(member?.name ?? work.id, 24)}`;
  return stack(
    [
      labelledRule('', theme.dim(oneLine(member?.branch ?? '', Math.ceil(width / 2))), width),
      ...(member ? memberRows([member], width, now) : workRows([work], width, now)),
    ],
    watchedRows(state, work, panel.watch),
    [panel.watch.scrolled ? pausedRule(panel.watch.scrolled.back, width) : rule(width)],
    work.kind === 'agent' ? fieldView(workDraft(state, work.id), { width, maxRows: 1, placeholder }) : [],
    [footer(state)],
  );
}

function listRows(state: State, limit: number, now: number): string[] {
  const work = listedWork(state);
  const selected = selectedWork(state);
  const title = INDENT + theme.bold('Agents and jobs');
  if (!selected)
    return [title, INDENT + theme.dim('None yet. Sub-agents and background commands appear here.')];
  const at = work.indexOf(selected);
  const shown = scrolled(work, at, Math.min(MAX_LIST_ROWS, limit)).map(({ entry }) => entry);
  const place = shown.length < work.length ? theme.dim(` · ${at + 1}/${work.length}`) : '';
  return [title + place, ...workRows(shown, state.size.columns, now, selected)];
}

function watchedRows(state: State, work: Work, watch: Watch): string[] {
  const { view, back } = watch.scrolled ?? { view: watch.view, back: 0 };
  const rows = logRows(state, view);
  if (!rows.some(Boolean))
    return [INDENT + theme.dim(work.state === 'queued' ? 'Waiting for its turn.' : 'No output.')];
  const start = Math.max(0, rows.length - back - logHeight(state));
  return rows.slice(start, start + logHeight(state));
}

function pausedRule(back: number, width: number): string {
  const label = ` ${plural(back, 'line')} below · scroll down to follow again `;
  return rule(2) + theme.warning(label) + rule(Math.max(0, width - label.length - 2));
}

function footer(state: State): string {
  const question = state.dialogs[0]?.question;
  const asking = question && `${oneLine(question.from ?? 'baton', 24)} is asking: ctrl+o to answer`;
  const news = state.hint ?? asking;
  return INDENT + dotted(news && theme.warning(news), theme.dim(fittingHints(state)));
}

/** The arrows need explaining least. Then the small words go, and then the chords. */
function fittingHints(state: State): string {
  const without = (unwanted: RegExp): string =>
    keyHints(
      WORK_BINDINGS.filter(({ keys }) => !unwanted.test(keys[0] ?? '')),
      state,
    );
  const terse = (hints: string): string => hints.replaceAll(/ (?:to|for) /g, ' ');
  const withoutArrows = without(/^(up|down)$/);
  const fits = (hints: string): boolean => INDENT.length + hints.length <= state.size.columns;
  return (
    [keyHints(WORK_BINDINGS, state), withoutArrows, terse(withoutArrows)].find(fits) ??
    terse(without(/^(up$|down$|ctrl)/))
  );
}
