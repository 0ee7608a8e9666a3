import type { AgentDescriptor } from '../descriptor.ts';

export const crush: AgentDescriptor = {
  name: 'crush',
  label: 'Crush',
  command: 'crush',
  install: 'npm install -g @charmland/crush',
  stores: ['~/.local/share/crush', '$XDG_DATA_HOME/crush', '$CRUSH_GLOBAL_DATA'],
  reader: async () => (await import('../../index/sources/crush.ts')).crushReader,
  // No hand-off: its interface takes no first prompt, and `crush run` approves every call.
  launcher: { resumeArgs: (id) => ['--session', id], boundToFolder: true },
};
