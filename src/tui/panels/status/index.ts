import type { Allowance } from '../../../protocol/allowance.ts';
import type { ApprovalMode, Usage } from '../../../protocol/event.ts';
import type { SessionView } from '../../../protocol/session-view.ts';
import { parseSlash } from '../../../system/slash-syntax.ts';
import { costText } from '../../../system/spending.ts';
import { oneLine } from '../../../system/text.ts';
import { keyHints } from '../../bindings.ts';
import { textOf } from '../../input/draft.ts';
import { definePanel } from '../../define-panel.tsx';
import type { TuiState } from '../../state.ts';
import { INDENT, widthOf } from '../../text/layout.ts';
import { dottedWithin, hintsWithin } from '../../text/rows.ts';
import { tokenCount } from '../../text/units.ts';
import { worktreeSummary } from '../../text/worktree.ts';
import { theme } from '../../theme.ts';
import { activeWork } from '../background-work/index.ts';
import { hasDraft, isFramed } from '../composer/state.ts';
import { DASHBOARD_KEY } from '../dashboard/keys.ts';
import { needsYou, othersInNeed } from '../dashboard/state.ts';
import { questionRows } from '../dialog/question.ts';
import { shownDialog } from '../dialog/state.ts';
import { QUEUE_BINDINGS } from '../queue/keys.ts';
import { hasHeldMessages, pickedMessage } from '../queue/state.ts';
import { isCompleting } from '../suggestions/keys.ts';

const APPROVAL_LABELS: Record<ApprovalMode, string | undefined> = {
  plan: 'plan mode',
  strict: 'asks for everything',
  prompt: undefined,
  edits: 'edits allowed',
  sandbox: 'sandbox',
  auto: 'never asks',
};

interface StatusFacts extends Pick<SessionView, 'info' | 'status' | 'usage'> {
  workKey: string | undefined;
  machine: string | undefined;
  /** How many other sessions need the user. */
  inNeed: number;
}

/** The last row: a warning, the keys for a picked message, or else facts about the session. */
export const StatusLine = definePanel({
  priority: 'controls',
  select(state) {
    if (!isFramed(state) || isCompleting(state)) return undefined;
    const { info, status, usage } = state.view;
    const keys = pickedMessage(state) && keyHints(QUEUE_BINDINGS, state);
    const warning = state.hint || (keys === undefined && heldWarning(state));
    if (!warning && keys === undefined && showsLongDiff(state)) return undefined;
    const { machine } = state;
    const inNeed = othersInNeed(state).length;
    return { warning, keys, facts: { info, status, usage, workKey: workHint(state), machine, inNeed } };
  },
  draw({ warning, keys, facts }, { width }) {
    const room = width - INDENT.length;
    if (warning) return [INDENT + theme.warning(warning)];
    return [INDENT + (keys === undefined ? factsOf(facts, room) : theme.dim(hintsWithin(room, keys)))];
  },
});

/** The status line then gives its row to the diff. */
function showsLongDiff(state: TuiState): boolean {
  const question = shownDialog(state)?.question;
  return (
    question?.diff !== undefined && questionRows(question, state.size.columns).length > state.size.rows / 2
  );
}

function heldWarning(state: TuiState): string | false {
  const sendsHeld = hasHeldMessages(state) && hasDraft(state) && !parseSlash(textOf(state.draft));
  return sendsHeld && 'Enter sends the held messages first, then this one';
}

function factsOf(
  { info: session, status, usage, workKey, machine, inNeed }: StatusFacts,
  width: number,
): string {
  const badge = session?.approval === 'auto' ? `${theme.error(theme.inverse(' AUTO '))} ` : '';
  const needs =
    inNeed > 0 ? theme.warning(`${needsYou(inNeed, 'session')} (${DASHBOARD_KEY})`) + theme.dim(' · ') : '';
  const remote = machine && `on ${oneLine(machine, 24)}`;
  const parked = status.state === 'parked' && oneLine(status.detail ?? 'parked');
  const agent = session && session.agent !== 'baton' && oneLine(session.agent);
  const model = session && oneLine(session.model ?? (session.agent === 'baton' ? 'no model' : ''));
  const context = usage && contextUse(usage);
  const left = session?.allowance && allowanceLeft(session.allowance);
  const total = usage?.spending?.length ? usage.total : undefined;
  const tokens = total && `${tokenCount(total.inputTokens + total.outputTokens)} tokens`;
  const cost = total && total.cost !== null && costText(total);
  const approval = session && APPROVAL_LABELS[session.approval];
  const worktree = session?.worktree && worktreeSummary(session.worktree);
  const folder = !workKey && !worktree && session && oneLine(session.workspace.split('/').at(-1) ?? '');
  const branch = !worktree && session?.branch && `⎇ ${oneLine(session.branch, 24)}`;
  const help = !workKey && '/help';
  const facts = dottedWithin(
    width - widthOf(badge + needs),
    [
      parked,
      agent,
      model,
      context,
      tokens,
      cost,
      left,
      approval,
      workKey,
      remote,
      worktree,
      folder,
      branch,
      help,
    ],
    // The order in which facts are dropped to fit. The badge says what the approval label would.
    [
      folder,
      badge && approval,
      branch,
      tokens,
      context,
      help,
      model,
      cost,
      left,
      agent,
      worktree,
      approval,
      parked,
    ],
  );
  const lead = parked && facts.startsWith(parked) ? parked : '';
  return badge + needs + theme.accent(lead) + theme.dim(facts.slice(lead.length));
}

function workHint(state: TuiState): string | undefined {
  const work = activeWork(state);
  if (work.length === 0) return state.view.team && 'ctrl+o team';
  return `ctrl+o ${work.some(({ kind }) => kind === 'agent') ? 'agents' : 'jobs'}`;
}

function allowanceLeft({ name, used, resetsAt = Infinity }: Allowance): string | undefined {
  if (used <= 0.5 || resetsAt <= Date.now()) return undefined;
  return `${Math.round(100 * (1 - used))}% of ${oneLine(name)} limit left`;
}

function contextUse({ contextTokens, contextWindow }: Usage): string | undefined {
  if (contextTokens === 0) return undefined;
  if (contextWindow) return `${Math.ceil((100 * contextTokens) / contextWindow)}% of context`;
  return `${tokenCount(contextTokens)} of context`;
}
