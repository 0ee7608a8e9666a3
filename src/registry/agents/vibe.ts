import type { AgentDescriptor } from '../descriptor.ts';

export const vibe: AgentDescriptor = {
  name: 'vibe',
  label: 'Mistral Vibe',
  command: 'vibe',
  install: 'uv tool install mistral-vibe',
  window: 200_000,
  reader: async () => (await import('../../index/sources/vibe/reader.ts')).vibeReader,
  stores: ['~/.vibe', '$VIBE_HOME'],
  launcher: {
    resumeArgs: (id) => ['--resume', id],
    handOff: async () => (await import('../../session/takeover/first-prompts.ts')).pipedHandOff,
  },
  driver: {
    command: 'vibe-acp',
    // It reads, and runs what it takes to be safe, without asking.
    asks: false,
    takesMcpServers: true,
    load: async () =>
      (await import('../../agents/drivers/acp/vibe.ts')).vibeDriver('Run `vibe-acp --setup`.'),
  },
  holder: async () => (await import('../../session/takeover/holder.ts')).vibeHolder,
};
