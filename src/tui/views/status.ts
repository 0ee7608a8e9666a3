import type { ApprovalMode, Usage } from '../../protocol/event.ts';
import { oneLine } from '../../protocol/text.ts';
import type { State } from '../state/store.ts';
import { INDENT } from '../text/layout.ts';
import { theme } from '../theme.ts';
import { dotted } from './rows.ts';

const APPROVAL_LABELS: Record<ApprovalMode, string | undefined> = {
  strict: 'asks for everything',
  prompt: undefined,
  edits: 'edits allowed',
  auto: 'never asks',
};

/** The most important comes first, since a narrow window cuts the end off. */
export function statusRow({ hint, status, session, usage }: State): string {
  if (hint) return INDENT + theme.warning(hint);
  const parked = status.state === 'parked' ? theme.accent(oneLine(status.detail ?? 'parked')) : undefined;
  const facts = dotted(
    session && session.agent !== 'baton' && oneLine(session.agent),
    session && oneLine(session.model ?? 'no model'),
    usage && contextUse(usage),
    session && APPROVAL_LABELS[session.approval],
    session && oneLine(session.workspace.split('/').at(-1) ?? ''),
    '/help',
  );
  return INDENT + (parked ? parked + theme.dim(` · ${facts}`) : theme.dim(facts));
}

function contextUse({ contextTokens, contextWindow }: Usage): string | undefined {
  if (contextTokens === 0) return undefined;
  if (contextWindow) return `${Math.ceil((100 * contextTokens) / contextWindow)}% of context`;
  return contextTokens < 1000 ? `${contextTokens} tokens` : `${Math.round(contextTokens / 1000)}k tokens`;
}
