import type { AgentDescriptor } from '../descriptor.ts';

export const kilo: AgentDescriptor = {
  name: 'kilo',
  label: 'Kilo',
  command: 'kilo',
  install: 'npm install -g @kilocode/cli',
  reader: async () => (await import('../../index/sources/kilo.ts')).kiloReader,
  stores: ['~/.local/share/kilo', '$XDG_DATA_HOME/kilo', '$KILO_DB'],
  launcher: {
    resumeArgs: (id) => ['--session', id],
    forkArgs: (id) => ['--session', id, '--fork'],
    handOff: async () => (await import('../../session/takeover/first-prompts.ts')).kiloHandOff,
    boundToFolder: true,
  },
  driver: {
    args: ['acp'],
    // The permissions that make OpenCode ask about everything do not make Kilo ask.
    asks: false,
    takesMcpServers: true,
    load: async () =>
      (await import('../../agents/drivers/acp/plain.ts')).plainAcpDriver('Kilo', 'Run `kilo auth login`.'),
  },
};
