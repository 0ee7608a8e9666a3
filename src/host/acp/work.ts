import type { SessionUpdate } from '@agentclientprotocol/sdk';
import type { Work } from '../../protocol/work.ts';
import { oneLine } from '../../system/text.ts';
import { isActive } from '../../system/work-status.ts';

/** An editor has no panel for sub-agents and team members, so each stretch of their work is shown as a tool call. */
export function* workUpdates(before: Work[], now: Work[]): Generator<SessionUpdate> {
  const shown = new Map(before.filter(isAgentAtWork).map((work) => [callIdOf(work), work]));
  for (const work of now) {
    const toolCallId = callIdOf(work);
    const earlier = shown.get(toolCallId);
    shown.delete(toolCallId);
    const call = { toolCallId, title: titleOf(work), status: statusOf(work) };
    if (!earlier && isAgentAtWork(work)) yield { sessionUpdate: 'tool_call', kind: 'other', ...call };
    else if (earlier && (titleOf(earlier) !== call.title || earlier.state !== work.state))
      yield { sessionUpdate: 'tool_call_update', ...call };
  }
  // These went with their host.
  for (const toolCallId of shown.keys())
    yield { sessionUpdate: 'tool_call_update', toolCallId, status: 'failed' };
}

function isAgentAtWork(work: Work): boolean {
  return work.kind === 'agent' && isActive(work);
}

function callIdOf({ id, startedAt }: Work): string {
  return `${id}@${startedAt}`;
}

function titleOf({ id, title, activity }: Work): string {
  return oneLine(`${id}: ${activity ?? title}`, 200);
}

function statusOf({ state }: Work): 'pending' | 'in_progress' | 'completed' | 'failed' {
  if (state === 'queued') return 'pending';
  if (state === 'running') return 'in_progress';
  return state === 'done' ? 'completed' : 'failed';
}
