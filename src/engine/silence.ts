import type { Item } from '../protocol/transcript.ts';

/** Calls that say all there is to say: a report, a farewell, or when to come back. */
const CLOSING_TOOLS = new Set(['team_send_message', 'team_approve_shutdown', 'schedule_wakeup', 'goal_done']);

/**
 * Whether saying nothing is a fair reply to this conversation: the model has had its say, and only notices and
 * mail have come since. A user's message, a wake-up and an ordinary tool result are each owed an answer.
 */
export function mayBeSilent(items: readonly Item[]): boolean {
  const last = items.findLast((item) => !isAside(item));
  if (last?.type === 'assistant') return last.calls.length === 0;
  if (last?.type !== 'tool' || last.status !== 'ok') return false;
  // It may wait in silence for other agents, but not pass over their reports.
  const hasDelegated = last.name === 'team_create' || last.metadata?.stillWorking === true;
  return (
    CLOSING_TOOLS.has(last.name) ||
    (hasDelegated && last === items.findLast(({ type }) => type !== 'assistant'))
  );
}

function isAside(item: Item): boolean {
  if (item.type === 'notice') return item.kind !== 'wakeup';
  return item.type === 'assistant' && item.calls.length === 0 && !item.text.trim();
}
