import { resolve } from 'node:path';
import { parseAgentName, unknownAgentMessage } from '../../protocol/agent-names.ts';
import type { IndexedSession, Launch, TakeoverRequest } from '../../protocol/history.ts';
import { oneLine } from '../../protocol/text.ts';
import { type Launcher, launchers } from './launchers.ts';

/** An id comes from another program's files, and must never be read as an option. */
const PLAIN_ID = /^\w[\w.-]*$/;

export interface Resumption {
  type: 'in_app';
  session: IndexedSession;
  launcher: Launcher;
  /** Its `cwd` is empty when the session recorded no workspace. */
  launch: Launch;
}

export interface Refusal {
  type: 'unknown-agent' | 'not-found' | 'ambiguous' | 'not-resumable';
  /** The cause, and a way on. */
  message: string;
}

export type TakeoverPlan = Resumption | Refusal;

/** Decides what a request means among the indexed sessions. `cwd` is what a relative workspace starts from. */
export function planSessionTakeover(
  request: TakeoverRequest,
  indexed: IndexedSession[],
  cwd: string,
): TakeoverPlan {
  const agent = parseAgentName(request.agent);
  if (!agent) return { type: 'unknown-agent', message: unknownAgentMessage(request.agent) };
  const launcher = launchers[agent];
  const id = request.id.trim();

  const candidates = indexed.filter((each) => each.agent === agent && id !== '' && each.id.startsWith(id));
  const exact = candidates.find((each) => each.id === id);
  const session = exact ?? candidates[0];
  if (!session) {
    const message = `No ${launcher.label} session has the id "${oneLine(id)}". Search for it with /find-sessions.`;
    return { type: 'not-found', message };
  }
  if (!exact && candidates.length > 1) {
    const message = `${candidates.length} ${launcher.label} sessions have an id that starts with "${oneLine(id)}". Give more of it.`;
    return { type: 'ambiguous', message };
  }
  if (!session.resumable || !PLAIN_ID.test(session.id)) {
    const cause = session.resumable ? 'its id is not one that it would write' : 'its transcript is gone';
    const message = `${launcher.label} cannot resume "${session.title}": ${cause}. You can still read it in /find-sessions.`;
    return { type: 'not-resumable', message };
  }

  const override = request.workspace?.trim();
  const workspace = override ? resolve(cwd, override) : session.workspace;
  const launch = { command: launcher.command, args: launcher.resumeArgs(session.id), cwd: workspace };
  return { type: 'in_app', session, launcher, launch };
}
