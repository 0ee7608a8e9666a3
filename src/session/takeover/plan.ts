import { resolve } from 'node:path';
import { agentNamed, parseAgentName, unknownAgentMessage } from '../../registry/agents.ts';
import type { AgentDescriptor } from '../../registry/descriptor.ts';
import type { IndexedSession, TakeoverRequest } from '../../protocol/history.ts';
import { pickSession, sessionNotFound } from '../../index/session-ref.ts';
import { oneLine } from '../../system/text.ts';

/** An id comes from another program's files, and must never be read as an option. */
export const PLAIN_ID = /^\w[\w.-]*$/;

export interface Start {
  type: 'in_app' | 'terminal';
  session: IndexedSession;
  /** The agent to start, which in a hand-off need not be the session's own. */
  agent: string;
  /** Empty when the session recorded no workspace. */
  cwd: string;
  /** Only `resume` writes to the session. The others start a new one. */
  mode: 'resume' | 'fork' | 'hand-off';
  /** Absent in a hand-off, where they depend on the conversation. */
  args?: string[];
}

interface TakeoverRefusal {
  type: 'unknown-agent' | 'not-found' | 'not-resumable';
  message: string;
}

export type TakeoverPlan = Start | TakeoverRefusal;

/** baton needs no brief: it gets a copy. */
export function takesHandOff({ name, launcher }: AgentDescriptor): boolean {
  return name === 'baton' || launcher?.handOff !== undefined;
}

/**
 * Decides what a request means among the indexed sessions. `cwd` is what a relative workspace starts from.
 * An id that fits several throws, as it does everywhere.
 */
export function planSessionTakeover(
  request: TakeoverRequest,
  indexed: IndexedSession[],
  cwd: string,
): TakeoverPlan {
  const owner = parseAgentName(request.agent);
  if (!owner) return { type: 'unknown-agent', message: unknownAgentMessage(request.agent) };
  const target = agentNamed(request.with ?? owner);
  if (!target) return { type: 'unknown-agent', message: unknownAgentMessage(request.with ?? '') };
  const ref = { agent: owner, id: request.id.trim() };
  const matches = indexed.filter(
    (each) => each.agent === owner && ref.id !== '' && each.id.startsWith(ref.id),
  );
  const session = pickSession(ref, matches);
  if (!session) return { type: 'not-found', message: sessionNotFound(ref).message };

  const { name: agent, label, launcher } = target;
  if (!launcher)
    return { type: 'not-resumable', message: `baton does not know how to open the interface of ${label}.` };

  const override = request.workspace?.trim();
  const folder = override ? resolve(cwd, override) : session.workspace;
  const start = { type: request.where ?? 'in_app', session, agent, cwd: folder };
  const { resumeArgs, forkArgs, boundToFolder } = launcher;

  const isEditors = agent === owner && launcher.isEditors?.(session.id);
  const intact = session.resumable && PLAIN_ID.test(session.id) && !isEditors;
  if (!intact && request.with === undefined) {
    const fault = isEditors ? 'only the editor can' : 'its id is not one that it would write';
    const cause = session.resumable ? fault : 'its transcript is gone';
    return {
      type: 'not-resumable',
      message: `${label} cannot resume "${oneLine(session.title)}": ${cause}.`,
    };
  }
  const args = request.fork ? forkArgs?.(session.id) : resumeArgs(session.id);
  const stranded = boundToFolder && folder !== session.workspace;
  if (agent === owner && intact && !stranded && args)
    return { ...start, mode: request.fork ? 'fork' : 'resume', args };
  if (takesHandOff(target)) return { ...start, mode: 'hand-off' };
  const cause =
    agent === owner
      ? `cannot ${request.fork ? 'copy' : 'resume'} "${oneLine(session.title)}"${stranded ? ' in another folder' : ''}, and `
      : '';
  return {
    type: 'not-resumable',
    message: `${label} ${cause}has no private way to be handed a conversation.`,
  };
}
