import type { AgentDescriptor } from '../descriptor.ts';

export const baton: AgentDescriptor = {
  name: 'baton',
  label: 'baton',
  command: 'baton',
  install: 'npm link, in its folder',
  reader: async () => (await import('../../index/sources/baton.ts')).batonReader,
  launcher: {
    resumeArgs: (id) => ['--resume', id],
    forkArgs: (id) => ['--resume', id, '--fork'],
    boundToFolder: true,
  },
  holder: async () => (await import('../../session/takeover/holder.ts')).batonHolder,
};
