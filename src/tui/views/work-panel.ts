import { oneLine, plural } from '../../system/text.ts';
import { isActive } from '../../system/work-status.ts';
import type { Work } from '../../protocol/work.ts';
import { keyHints } from '../controls/binding.ts';
import { WORK_BINDINGS } from '../controls/work-panel.ts';
import { listedWork, selectedWork, workDraft } from '../state/selectors.ts';
import type { State, Watch, WorkPanel } from '../state/store.ts';
import { memberOf } from '../state/team.ts';
import { INDENT, widthOf, wrap } from '../text/layout.ts';
import { theme } from '../theme.ts';
import { fieldView } from './field.ts';
import {
  dotted,
  dottedWithin,
  hintsWithin,
  indent,
  labelledRule,
  rule,
  scrolled,
  stack,
  type View,
} from './rows.ts';
import { memberRows } from './team/members.ts';
import { teamPageRows } from './team/pages.ts';
import { workRows } from './work.ts';
import { logHeight, logRows } from './work-log.ts';

const MAX_LIST_ROWS = 12;
/** Two rules, the heading and the keys. */
const FRAME_ROWS = 4;
const NO_WORK = 'None yet. Sub-agents and background commands appear here.';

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
    [closingRule(panel.watch, work, width)],
    work.kind === 'agent' ? fieldView(workDraft(state, work.id), { width, maxRows: 1, placeholder }) : [],
    [footer(state)],
  );
}

function listRows(state: State, limit: number, now: number): string[] {
  const work = listedWork(state);
  const selected = selectedWork(state);
  const title = INDENT + theme.bold('Agents and jobs');
  if (!selected) return [title, ...indent(wrap(theme.dim(NO_WORK), state.size.columns - INDENT.length))];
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

function closingRule({ scrolled: paused, unread }: Watch, work: Work, width: number): string {
  if (paused) {
    const advice = 'scroll down to follow again';
    const label = dottedWithin(width - 4, [`${plural(paused.back, 'line')} below`, advice], [advice]);
    return labelledRule(theme.warning(label), '', width);
  }
  const isUnread = unread !== undefined && isActive(work);
  return labelledRule(isUnread ? theme.warning('Sent. It is read at the next step.') : '', '', width);
}

function footer(state: State): string {
  const question = state.dialogs[0]?.question;
  const asking = question && `${oneLine(question.from ?? 'baton', 24)} is asking: ctrl+o to answer`;
  const news = state.hint ?? asking;
  const room = state.size.columns - INDENT.length - (news ? widthOf(`${news} · `) : 0);
  const hints = hintsWithin(room, keyHints(WORK_BINDINGS, state));
  return INDENT + dotted(news && theme.warning(news), theme.dim(hints));
}
