import { parseAgentName, unknownAgentMessage } from '../registry/agents.ts';
import { UsageError, UserError } from '../system/errors.ts';
import type { History, IndexedSession, PartialRef } from '../protocol/history.ts';
import { oneLine } from '../system/text.ts';

const MAX_CHOICES = 5;

export function formatSessionRef({ agent, id }: PartialRef): string {
  return agent === undefined ? id : `${agent}:${id}`;
}

/** Takes `agent:id` or a bare id. */
export function parseSessionRef(text: string): PartialRef {
  const colon = text.indexOf(':');
  const id = text.slice(colon + 1).trim();
  if (id === '') throw new UsageError('Name a session as agent:id. `baton find` lists them.');
  if (colon < 0) return { id };
  const agent = parseAgentName(text.slice(0, colon));
  if (!agent) throw new UsageError(unknownAgentMessage(oneLine(text.slice(0, colon))));
  return { agent, id };
}

/** The one session that `ref` means, of those whose ids start with it. Throws if it could mean several. */
export function pickSession<Session extends IndexedSession>(
  ref: PartialRef,
  matches: readonly Session[],
): Session | undefined {
  const exact = matches.filter(({ id }) => id === ref.id);
  const candidates = exact.length > 0 ? exact : matches;
  if (new Set(candidates.map(formatSessionRef)).size <= 1) return candidates[0];
  const choices = candidates
    .slice(0, MAX_CHOICES)
    .map((each) => `\n  ${oneLine(formatSessionRef(each), 200)}  ${oneLine(each.title, 30)}`);
  throw new UserError(
    `${oneLine(formatSessionRef(ref))} could be any of ${candidates.length} sessions. Give more of the id:${choices.join('')}`,
  );
}

export function sessionNotFound(ref: PartialRef): UserError {
  return new UserError(`There is no session ${oneLine(formatSessionRef(ref))}. \`baton find\` lists them.`);
}

/** The session that a person or a model named. The index is refreshed only if it does not know the name. */
export async function resolveSession<Session extends IndexedSession>(
  history: Pick<History, 'refresh'> & { lookUp(ref: PartialRef): Promise<Session[]> },
  name: string | PartialRef,
): Promise<Session> {
  const ref = parseSessionRef(typeof name === 'string' ? name : formatSessionRef(name));
  const known = pickSession(ref, await history.lookUp(ref));
  if (known) return known;
  await history.refresh();
  const fresh = pickSession(ref, await history.lookUp(ref));
  if (!fresh) throw sessionNotFound(ref);
  return fresh;
}
