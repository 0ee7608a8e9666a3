import type { ApprovalMode, Usage } from '../../protocol/event.ts';
import { oneLine } from '../../protocol/text.ts';
import { keyHints } from '../controls/binding.ts';
import { parseSlash } from '../controls/slash.ts';
import { WAITING_BINDINGS } from '../controls/waiting.ts';
import { textOf } from '../input/draft.ts';
import { activeWork, hasDraft, hasHeldMessages, pickedMessage } from '../state/selectors.ts';
import type { State } from '../state/store.ts';
import { INDENT } from '../text/layout.ts';
import { theme } from '../theme.ts';
import { dotted } from './rows.ts';
import { tokenCount } from './tokens.ts';

const APPROVAL_LABELS: Record<ApprovalMode, string | undefined> = {
  strict: 'asks for everything',
  prompt: undefined,
  edits: 'edits allowed',
  auto: 'never asks',
};

/** The most important comes first, since a narrow window cuts the end off. */
export function statusRow(state: State): string {
  const { hint, status, session, usage } = state;
  if (hint) return INDENT + theme.warning(hint);
  if (pickedMessage(state)) return INDENT + theme.dim(keyHints(WAITING_BINDINGS, state));
  if (hasHeldMessages(state) && hasDraft(state) && !parseSlash(textOf(state.draft)))
    return INDENT + theme.warning('Enter sends the held messages first, then this one');
  const parked = status.state === 'parked' ? theme.accent(oneLine(status.detail ?? 'parked')) : undefined;
  const facts = dotted(
    session && session.agent !== 'baton' && oneLine(session.agent),
    session && oneLine(session.model ?? (session.agent === 'baton' ? 'no model' : '')),
    usage && contextUse(usage),
    session && APPROVAL_LABELS[session.approval],
    workHint(state) ?? dotted(session && oneLine(session.workspace.split('/').at(-1) ?? ''), '/help'),
  );
  const badge = session?.approval === 'auto' ? `${theme.error(theme.inverse(' AUTO '))} ` : '';
  return INDENT + badge + (parked ? parked + theme.dim(` · ${facts}`) : theme.dim(facts));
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
