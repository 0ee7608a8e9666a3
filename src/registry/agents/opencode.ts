import type { AgentDescriptor } from '../descriptor.ts';

export const opencode: AgentDescriptor = {
  name: 'opencode',
  label: 'OpenCode',
  command: 'opencode',
  install: 'npm install -g opencode-ai',
  stores: ['~/.local/share/opencode', '$XDG_DATA_HOME/opencode', '$OPENCODE_DB'],
  reader: async () => (await import('../../index/sources/opencode/reader.ts')).opencodeReader,
  launcher: {
    resumeArgs: (id) => ['--session', id],
    forkArgs: (id) => ['--session', id, '--fork'],
    handOff: async () => (await import('../../session/takeover/first-prompts.ts')).opencodeHandOff,
    boundToFolder: true,
  },
  driver: {
    asks: true,
    takesMcpServers: true,
    load: async () =>
      (await import('../../agents/drivers/acp/opencode.ts')).opencodeDriver('Run `opencode auth login`.'),
  },
};
