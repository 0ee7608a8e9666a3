import type { AgentDescriptor } from '../descriptor.ts';

export const gemini: AgentDescriptor = {
  name: 'gemini',
  label: 'Gemini CLI',
  command: 'gemini',
  install: 'npm install -g @google/gemini-cli',
  window: 1_000_000,
  stores: ['~/.gemini', '$GEMINI_CLI_HOME'],
  reader: async () => (await import('../../index/sources/gemini/reader.ts')).geminiReader,
  launcher: {
    resumeArgs: (id) => ['--resume', id],
    handOff: async () => (await import('../../session/takeover/first-prompts.ts')).geminiHandOff,
    boundToFolder: true,
  },
  driver: {
    asks: true,
    takesMcpServers: true,
    load: async () =>
      (await import('../../agents/drivers/acp/gemini.ts')).geminiDriver('Run `gemini` and sign in.'),
  },
};
