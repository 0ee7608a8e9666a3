import type { Item } from '../protocol/transcript.ts';

/** The tools through which each agent puts a question or a plan to the user. */
const ASKS = /(?:^|_)(?:ask_user|AskUserQuestion|request_user_input|present_plan|ExitPlanMode)$|^question$/;
/** What baton, Claude Code and OpenCode write ahead of the words that the user typed on refusing a call. */
const REFUSED = /The user (?:refused this call|doesn't want to proceed|rejected permission)/;
const REFUSAL_REACH = 2000;

/** Whether the user spoke in this item: a message, an answer to a question, or the refusal of a call. */
export function isFromUser(item: Item): boolean {
  if (item.type !== 'tool') return item.type === 'user';
  return ASKS.test(item.name) || (item.status !== 'ok' && REFUSED.test(item.output.slice(0, REFUSAL_REACH)));
}
