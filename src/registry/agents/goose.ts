import type { AgentDescriptor } from '../descriptor.ts';

export const goose: AgentDescriptor = {
  name: 'goose',
  label: 'Goose',
  command: 'goose',
  install: 'the installer at https://goose-docs.ai',
  stores: ['~/.local/share/goose', '$XDG_DATA_HOME/goose', '$GOOSE_PATH_ROOT'],
  reader: async () => (await import('../../index/sources/goose/reader.ts')).gooseReader,
  launcher: {
    resumeArgs: (id) => ['session', '--resume', '--session-id', id],
    handOff: async () => (await import('../../session/takeover/first-prompts.ts')).gooseHandOff,
  },
  driver: {
    args: ['acp'],
    // Its default mode approves every call.
    asks: false,
    takesMcpServers: true,
    load: async () =>
      (await import('../../agents/drivers/acp/plain.ts')).plainAcpDriver('Goose', 'Run `goose configure`.'),
  },
};
