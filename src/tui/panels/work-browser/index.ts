import type { Work } from '../../../protocol/work.ts';
import { oneLine, plural } from '../../../system/text.ts';
import { isActive } from '../../../system/work-status.ts';
import { keyHints } from '../../bindings.ts';
import { fieldView } from '../../input/field.ts';
import { definePanel } from '../../define-panel.tsx';
import type { Space } from '../../panel.ts';
import { INDENT, widthOf, wrap } from '../../text/layout.ts';
import {
  dotted,
  dottedWithin,
  type Drawing,
  hintsWithin,
  indent,
  labelledRule,
  rule,
  scrolled,
  stack,
} from '../../text/rows.ts';
import { worktreeSummary } from '../../text/worktree.ts';
import { theme } from '../../theme.ts';
import { activeWork, workRows } from '../background-work/index.ts';
import { isBusy, memberRows } from '../team/members.ts';
import { editWorkMessage, openPage, watchAgain, WORK_BINDINGS } from './keys.ts';
import { logHeight, logRows } from './log.ts';
import {
  type BrowserOverlay,
  shownBrowser,
  INITIAL_BROWSER,
  listedWork,
  memberOf,
  reduceBrowser,
  selectedWork,
  type WatchedWork,
  workDraft,
  type WorkSource,
} from './state.ts';
import { teamPageRows } from './team-pages.ts';

const MAX_LIST_ROWS = 12;
/** Two rules, the heading and the keys. */
const FRAME_ROWS = 4;
const NO_WORK = 'None yet. Sub-agents and background commands appear here.';

interface Props extends WorkSource {
  panel: BrowserOverlay;
  hints: string;
  alert: string | undefined;
}

/** Agents, jobs and the team's pages: a list, and from it one of them watched live. */
export const WorkBrowser = definePanel<Props>({
  priority: 'controls',
  initial: INITIAL_BROWSER,
  reduce: reduceBrowser,
  hear: watchAgain,
  keys: { layer: 'overlay', bindings: WORK_BINDINGS },
  field: { hasFocus: (state) => shownBrowser(state) !== undefined, edit: editWorkMessage },
  commands: [
    {
      name: 'team',
      summary: "Show the team's members, tasks and mail",
      run: (context) => openPage(context, 'team'),
    },
  ],
  select(state) {
    const panel = shownBrowser(state);
    if (!panel) return undefined;
    const { size, overlay, workDrafts, view } = state;
    const question = state.dialogs[0]?.question;
    const asking = question && `${oneLine(question.from ?? 'baton', 24)} is asking: ctrl+o to answer`;
    const hints = keyHints(WORK_BINDINGS, state);
    return {
      panel,
      size,
      overlay,
      workDrafts,
      view: { work: view.work, team: view.team },
      hints,
      alert: state.hint ?? asking,
    };
  },
  tick: (props) => (activeWork(props).length > 0 || props.view.team?.members.some(isBusy) ? 1000 : undefined),
  draw: browserView,
});

function browserView(state: Props, { width, spare, now }: Space): Drawing {
  const { panel } = state;
  const work = selectedWork(state);
  if (!work || !panel.watch) {
    const rows =
      panel.page === 'work' ? listRows(state, spare - FRAME_ROWS, now) : teamPageRows(state, panel, now);
    return stack([rule(width)], rows, [rule(width), footer(state)]);
  }

  const member = memberOf(state, work.id);
  const worktree = member?.worktree ?? work.worktree;
  const branch = worktree ? worktreeSummary(worktree) : oneLine(member?.branch ?? '', Math.ceil(width / 2));
  const placeholder = `Message ${oneLine(member?.name ?? work.id, 24)}`;
  return stack(
    [
      labelledRule('', theme.dim(branch), width),
      ...(member ? memberRows([member], width, now) : workRows([work], width, now)),
    ],
    watchedRows(state, work, panel.watch),
    [closingRule(panel.watch, work, width)],
    work.kind === 'agent' ? fieldView(workDraft(state, work.id), { width, maxRows: 1, placeholder }) : [],
    [footer(state)],
  );
}

function listRows(state: WorkSource, limit: number, now: number): string[] {
  const work = listedWork(state);
  const selected = selectedWork(state);
  const title = INDENT + theme.bold('Agents and jobs');
  if (!selected) return [title, ...indent(wrap(theme.dim(NO_WORK), state.size.columns - INDENT.length))];
  const at = work.indexOf(selected);
  const shown = scrolled(work, at, Math.min(MAX_LIST_ROWS, limit)).map(({ entry }) => entry);
  const place = shown.length < work.length ? theme.dim(` · ${at + 1}/${work.length}`) : '';
  return [title + place, ...workRows(shown, state.size.columns, now, selected)];
}

function watchedRows(state: WorkSource, work: Work, watch: WatchedWork): string[] {
  const { view, back } = watch.scrolled ?? { view: watch.view, back: 0 };
  const rows = logRows(state, view);
  if (!rows.some(Boolean))
    return [INDENT + theme.dim(work.state === 'queued' ? 'Waiting for its turn.' : 'No output.')];
  const start = Math.max(0, rows.length - back - logHeight(state));
  return rows.slice(start, start + logHeight(state));
}

function closingRule({ scrolled: paused, unread }: WatchedWork, work: Work, width: number): string {
  if (paused) {
    const advice = 'scroll down to follow again';
    const label = dottedWithin(width - 4, [`${plural(paused.back, 'line')} below`, advice], [advice]);
    return labelledRule(theme.warning(label), '', width);
  }
  const isUnread = unread !== undefined && isActive(work);
  return labelledRule(isUnread ? theme.warning('Sent. It is read at the next step.') : '', '', width);
}

function footer({ alert, hints, size }: Props): string {
  const room = size.columns - INDENT.length - (alert ? widthOf(`${alert} · `) : 0);
  return INDENT + dotted(alert && theme.warning(alert), theme.dim(hintsWithin(room, hints)));
}
