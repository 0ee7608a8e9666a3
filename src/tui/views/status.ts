import type { ApprovalMode, Usage } from '../../protocol/event.ts';
import { oneLine } from '../../system/text.ts';
import { keyHints } from '../controls/binding.ts';
import { parseSlash } from '../controls/slash.ts';
import { WAITING_BINDINGS } from '../controls/waiting.ts';
import { textOf } from '../input/draft.ts';
import { activeWork, hasDraft, hasHeldMessages, pickedMessage } from '../state/selectors.ts';
import type { State } from '../state/store.ts';
import { INDENT, widthOf } from '../text/layout.ts';
import { theme } from '../theme.ts';
import { dottedWithin, hintsWithin } from './rows.ts';
import { tokenCount } from './tokens.ts';

const APPROVAL_LABELS: Record<ApprovalMode, string | undefined> = {
  strict: 'asks for everything',
  prompt: undefined,
  edits: 'edits allowed',
  sandbox: 'sandbox',
  auto: 'never asks',
};

export function statusRow(state: State): string {
  const { hint, size } = state;
  const room = size.columns - INDENT.length;
  if (hint) return INDENT + theme.warning(hint);
  if (pickedMessage(state)) return INDENT + theme.dim(hintsWithin(room, keyHints(WAITING_BINDINGS, state)));
  if (hasHeldMessages(state) && hasDraft(state) && !parseSlash(textOf(state.draft)))
    return INDENT + theme.warning('Enter sends the held messages first, then this one');
  return INDENT + factsOf(state, room);
}

function factsOf(state: State, width: number): string {
  const { status, session, usage } = state;
  const badge = session?.approval === 'auto' ? `${theme.error(theme.inverse(' AUTO '))} ` : '';
  const parked = status.state === 'parked' && oneLine(status.detail ?? 'parked');
  const agent = session && session.agent !== 'baton' && oneLine(session.agent);
  const model = session && oneLine(session.model ?? (session.agent === 'baton' ? 'no model' : ''));
  const context = usage && contextUse(usage);
  const approval = session && APPROVAL_LABELS[session.approval];
  const workKey = workHint(state);
  const folder = !workKey && session && oneLine(session.workspace.split('/').at(-1) ?? '');
  const help = !workKey && '/help';
  const facts = dottedWithin(
    width - widthOf(badge),
    [parked, agent, model, context, approval, workKey, folder, help],
    // The badge says what the approval label would.
    [folder, badge && approval, context, help, model, agent, approval, parked],
  );
  const lead = parked && facts.startsWith(parked) ? parked : '';
  return badge + theme.accent(lead) + theme.dim(facts.slice(lead.length));
}

function workHint(state: State): string | undefined {
  const work = activeWork(state);
  if (work.length === 0) return state.team && 'ctrl+o team';
  return `ctrl+o ${work.some(({ kind }) => kind === 'agent') ? 'agents' : 'jobs'}`;
}

function contextUse({ contextTokens, contextWindow }: Usage): string | undefined {
  if (contextTokens === 0) return undefined;
  if (contextWindow) return `${Math.ceil((100 * contextTokens) / contextWindow)}% of context`;
  return `${tokenCount(contextTokens)} tokens`;
}
