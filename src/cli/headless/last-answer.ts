import { locatePaths } from '../../config/paths.ts';
import { Registry } from '../../host/registry.ts';
import type { Item } from '../../protocol/transcript.ts';
import type { SessionHeader } from '../../store/session-record.ts';
import { UserError } from '../../system/errors.ts';

/** Enough to hold the last answer, behind the lines that follow it. */
const LAST_ITEMS = 20;

/** Absent if the last message has had none. */
export function lastAnswer(items: Item[]): string | undefined {
  const answer = items.findLast(
    (item) => item.type === 'user' || (item.type === 'assistant' && item.text.trim()),
  );
  return answer?.type === 'assistant' ? answer.text.trim() : undefined;
}

/** A host ends with its work, so a script often comes too late to find one. Throws unless the work was done. */
export async function endedItems(given: string): Promise<Item[]> {
  const { id, items } = await storedSession(given);
  const last = items.findLast((item) => item.type !== 'info' || item.level === 'error');
  const isCutOff = new Registry(locatePaths(process.env)).cutOff().some((each) => each.id === id);
  if (last?.type === 'info') throw new UserError(last.text);
  if (isCutOff || last?.type !== 'assistant' || last.calls.length > 0) {
    throw new UserError(
      `That session ended before its work was done. To go on, run: baton --resume ${id.slice(0, 8)}`,
    );
  }
  return items;
}

/** Takes any unique start of an id. */
export async function storedSession(
  given: string,
): Promise<SessionHeader & { items: Item[]; isSubAgent: boolean }> {
  const store = new (await import('../../store/store.ts')).Store(locatePaths(process.env).sessionsDb);
  try {
    const header = store.header(given);
    return {
      ...header,
      isSubAgent: store.isSubAgent(header.id),
      items: store.peek(header.id).items.last(LAST_ITEMS),
    };
  } finally {
    store.close();
  }
}
