import type { AgentDescriptor } from '../descriptor.ts';

export const copilot: AgentDescriptor = {
  name: 'copilot',
  label: 'Copilot CLI',
  command: 'copilot',
  install: 'npm install -g @github/copilot',
  reader: async () => (await import('../../index/sources/copilot.ts')).copilotReader,
  stores: ['~/.copilot/session-state', '$COPILOT_HOME'],
  launcher: {
    resumeArgs: (id) => [`--resume=${id}`],
    handOff: async () => (await import('../../session/takeover/first-prompts.ts')).copilotHandOff,
  },
  driver: {
    // It does not ask about reading, nor about what the user once allowed for good.
    asks: false,
    takesMcpServers: true,
    load: async () =>
      (await import('../../agents/drivers/acp/copilot.ts')).copilotDriver('Run `copilot login`.'),
  },
};
