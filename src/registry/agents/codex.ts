import type { AgentDescriptor } from '../descriptor.ts';

export const codex: AgentDescriptor = {
  name: 'codex',
  label: 'Codex',
  command: 'codex',
  install: 'npm install -g @openai/codex',
  window: 258_000,
  stores: ['~/.codex', '$CODEX_HOME'],
  reader: async () => (await import('../../index/sources/codex.ts')).codexReader,
  launcher: {
    resumeArgs: (id) => ['resume', id],
    soleWriterArgs: ['--no-daemon'],
    forkArgs: (id) => ['fork', id],
    handOff: async () => (await import('../../session/takeover/codex-import.ts')).codexHandOff,
  },
  driver: {
    asks: true,
    takesMcpServers: true,
    forks: true,
    load: async () =>
      (await import('../../agents/drivers/codex/driver.ts')).codexDriver('Run `codex login`.'),
  },
  holder: async () => (await import('../../session/takeover/holder.ts')).codexHolder,
};
