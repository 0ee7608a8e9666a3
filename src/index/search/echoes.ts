// Text that repeats another session: a fork, a copy, or the results of a search.

import { type StoredItem, textOf } from '../stored-item.ts';
import { HISTORY_AGENTS } from '../../registry/agents.ts';

const LOOK_UP_TOOL = /session_(?:recall|read)$/;
const LOOK_UP_COMMAND = /\bbaton (?:find|show)\b/;
const SESSION_NAME = new RegExp(String.raw`:(?<=\b(?:${HISTORY_AGENTS.join('|')}):)(?=[\w-]*\d)[\w-]{8}`);
/** Two sessions do not come to share this much by chance. */
const TELLING_LENGTH = 400;

/** Whether a turn searches past sessions, or names one as search results and hand-off briefs do. */
export function isLookUp(item: StoredItem): boolean {
  if (SESSION_NAME.test(item.text)) return true;
  return (
    item.type === 'assistant' &&
    item.calls.some(
      ({ name, args }) => LOOK_UP_TOOL.test(name) || LOOK_UP_COMMAND.test(String(args.command ?? args.cmd)),
    )
  );
}

/**
 * The same for two sessions whose matches all lie in a conversation that they share. A prompt alone proves
 * nothing, nor does a short exchange unless its time agrees too: people repeat themselves.
 */
export function fingerprint(items: StoredItem[], lastMatch: number): string | undefined {
  const shared = items.slice(0, Math.max(2, lastMatch + 1));
  if (lastMatch < 0 || shared.length < 2) return undefined;
  const text = shared.map(textOf).join('\0');
  return text.length >= TELLING_LENGTH ? text : `${shared[0]?.at}\0${text}`;
}
