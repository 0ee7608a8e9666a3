import type { AgentDescriptor } from '../descriptor.ts';

export const aider: AgentDescriptor = {
  name: 'aider',
  label: 'Aider',
  command: 'aider',
  install: 'pipx install aider-chat',
  reader: async () => (await import('../../index/sources/aider/reader.ts')).aiderReader,
  launcher: {
    // `--restore-chat-history` would bring back every session of the folder as one.
    resumeArgs: () => undefined,
    handOff: async () => (await import('../../session/takeover/first-prompts.ts')).aiderHandOff,
  },
};
