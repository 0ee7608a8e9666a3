import type { PlanEntry, SessionModeState, SessionUpdate } from '@agentclientprotocol/sdk';
import { isDeepStrictEqual } from 'node:util';
import { MODE_MEANINGS } from '../../permissions/commands.ts';
import type { ApprovalMode, SessionView, SlashInfo } from '../../protocol/event.ts';

/** An editor's thread is one session, and has no terminal to lend. */
export const TERMINAL_COMMANDS = new Set(['new', 'resume', 'fork', 'takeover']);

/** An editor has no list of the work from which to stop it. */
export const STOP_WORK: SlashInfo = {
  name: 'stop-work',
  summary: 'Stop the sub-agents, team members and jobs, or one of them',
  argument: '[name]',
};

export function modesOf(current: ApprovalMode): SessionModeState {
  return {
    currentModeId: current,
    availableModes: Object.entries(MODE_MEANINGS).map(([id, description]) => ({ id, name: id, description })),
  };
}

export function offeredCommands({ commands }: SessionView): SlashInfo[] {
  return [...commands.filter(({ name }) => !TERMINAL_COMMANDS.has(name)), STOP_WORK];
}

/** The changes to what an editor shows around the conversation: title, mode, commands, plan and usage. */
export function* controlUpdates(before: SessionView, view: SessionView): Generator<SessionUpdate> {
  const { info, commands, todos, team, usage } = view;
  if (info?.title && info.title !== before.info?.title)
    yield { sessionUpdate: 'session_info_update', title: info.title };
  if (info && before.info && info.approval !== before.info.approval)
    yield { sessionUpdate: 'current_mode_update', currentModeId: info.approval };
  if (commands !== before.commands && commands.length > 0) {
    const availableCommands = offeredCommands(view).map(({ name, summary, argument }) => ({
      name,
      description: summary,
      ...(argument && { input: { hint: argument } }),
    }));
    yield { sessionUpdate: 'available_commands_update', availableCommands };
  }
  if (todos !== before.todos || team !== before.team) {
    const entries = planOf(view);
    if (!isDeepStrictEqual(entries, planOf(before))) yield { sessionUpdate: 'plan', entries };
  }
  if (usage !== before.usage && usage?.contextWindow) {
    const amount = usage.total?.cost;
    yield {
      sessionUpdate: 'usage_update',
      used: Math.round(usage.contextTokens),
      size: Math.round(usage.contextWindow),
      ...(typeof amount === 'number' && { cost: { amount, currency: 'USD' } }),
    };
  }
}

/** The checklist, then the team's board. A plan has no state for a task that failed. */
function planOf({ todos, team }: SessionView): PlanEntry[] {
  const tasks = (team?.tasks ?? []).map(({ subject, owner, status }) => ({
    text: [subject, owner, status === 'failed' && status].filter(Boolean).join(' · '),
    status: status === 'completed' || status === 'in_progress' ? status : ('pending' as const),
  }));
  return [...todos, ...tasks].map(({ text, status }) => ({ content: text, status, priority: 'medium' }));
}
