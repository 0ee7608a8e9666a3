import type { DrivenAgent } from '../../agents/drivers/list.ts';
import { formatSessionRef } from '../../index/session-ref.ts';
import { ASSUMED_WINDOW } from '../../session/handoff/digest.ts';
import { PLAIN_ID } from '../../session/takeover/plan.ts';
import type { History, IndexedSession } from '../../protocol/history.ts';
import type { Model } from '../../protocol/model.ts';
import { DRIVABLE_AGENTS } from '../../registry/agents.ts';
import { messageOf, UserError } from '../../system/errors.ts';
import { isFolder } from '../../system/folder.ts';
import { isOnPath } from '../../system/program.ts';
import { oneLine } from '../../system/text.ts';
import { oneTurn } from './one-turn.ts';
import { forkPrompt, READER, transcriptPrompt } from './prompts.ts';

interface AskOptions {
  history: History;
  env: NodeJS.ProcessEnv;
  /** baton's own, if one is set. */
  model: Model | undefined;
  /** Why the user's settings forbid starting this agent, if they do. */
  forbids(agent: string): Promise<string | undefined>;
  signal: AbortSignal;
}

export interface SessionAnswer {
  text: string;
  /** The agent that answered. */
  by: string;
  from: 'fork' | 'transcript';
  /** The same in words, with the reason if there was no fork. */
  source: string;
}

/** Puts a question to a past session, which is only ever read. */
export async function askSession(
  session: IndexedSession,
  question: string,
  options: AskOptions,
): Promise<SessionAnswer> {
  const { history, env, model, signal } = options;
  const owner = await usableOwner(session, options);
  let obstacle = typeof owner === 'object' ? await obstacleToFork(session, history) : owner;

  if (typeof owner === 'object' && !obstacle) {
    try {
      const text = await oneTurn(owner, forkPrompt(question), { env, signal, fork: session });
      return { text, by: owner.name, from: 'fork', source: `${owner.label} answered in a read-only fork.` };
    } catch (error) {
      if (signal.aborted || !model) throw error;
      obstacle = `the fork failed. ${oneLine(messageOf(error), 300).replace(/\.$/, '')}`;
    }
  }

  const fromTranscript = (text: string, { name, label }: { name: string; label: string }): SessionAnswer => {
    const source = `${label} answered from the transcript${obstacle ? `: ${obstacle}` : ''}.`;
    return { text: text.trim(), by: name, from: 'transcript', source };
  };
  if (model) {
    const text = await transcriptPrompt(history, session, question, await model.contextWindow());
    const items = [{ type: 'user', id: 'question', at: 0, text } as const];
    const reply = await model.generate({ system: READER, items, tools: [], signal });
    if (!reply.text.trim()) throw new UserError('The model gave no answer. Ask again.');
    const cut = reply.truncated ? '\n\n[The answer stopped at the output limit.]' : '';
    return fromTranscript(reply.text + cut, { name: 'baton', label: 'baton' });
  }
  // Many users have no model but that agent's, and it has seen the conversation before.
  if (typeof owner === 'object') {
    const text = await transcriptPrompt(history, session, question, ASSUMED_WINDOW);
    return fromTranscript(await oneTurn(owner, `${READER}\n\n${text}`, { env, signal }), owner);
  }
  throw new UserError(
    `Only baton's own model can answer for ${oneLine(formatSessionRef(session))}${obstacle ? ` (${obstacle})` : ''}, and none is set. Set one up with \`baton --agent baton\`.`,
  );
}

/** The agent that made the session if it can answer, or else why not. baton's own sessions need neither. */
async function usableOwner(
  { agent }: IndexedSession,
  { env, forbids }: AskOptions,
): Promise<DrivenAgent | string | undefined> {
  if (agent === 'baton') return undefined;
  const owner = DRIVABLE_AGENTS.find(({ name }) => name === agent);
  if (!owner?.forks) return `baton cannot fork sessions of ${owner?.label ?? agent}`;
  if (!(await isOnPath(owner.command, env))) return `${owner.label} is not installed`;
  return (await forbids(agent)) ?? owner;
}

async function obstacleToFork(session: IndexedSession, history: History): Promise<string | undefined> {
  // The index may not know yet that the transcript was deleted.
  const { origin } = await history.read(session, { first: 0 });
  if (origin === 'index') return 'its own file is gone, so tool output is missing';
  if (!PLAIN_ID.test(session.id)) return 'its id is not one that its agent would write';
  return (await isFolder(session.workspace)) ? undefined : 'its folder is gone';
}
