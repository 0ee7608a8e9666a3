import type { SessionModeState, SessionUpdate } from '@agentclientprotocol/sdk';
import { MODE_MEANINGS } from '../../permissions/commands.ts';
import type { ApprovalMode, SessionView, SlashInfo } from '../../protocol/event.ts';

/** An editor's thread is one session, and has no terminal to lend. */
export const TERMINAL_COMMANDS = new Set(['new', 'resume', 'fork', 'takeover']);

export function modesOf(current: ApprovalMode): SessionModeState {
  return {
    currentModeId: current,
    availableModes: Object.entries(MODE_MEANINGS).map(([id, description]) => ({ id, name: id, description })),
  };
}

export function offeredCommands({ commands }: SessionView): SlashInfo[] {
  return commands.filter(({ name }) => !TERMINAL_COMMANDS.has(name));
}

/** The changes to what an editor shows around the conversation: title, mode, commands, plan and usage. */
export function* controlUpdates(before: SessionView, view: SessionView): Generator<SessionUpdate> {
  const { info, commands, todos, usage } = view;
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
  if (todos !== before.todos && todos.length + before.todos.length > 0) {
    const entries = todos.map(({ text, status }) => ({ content: text, status, priority: 'medium' as const }));
    yield { sessionUpdate: 'plan', entries };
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
