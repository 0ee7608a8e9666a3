import { dirname } from 'node:path';
import type { AgentDescriptor } from '../descriptor.ts';

export const hermes: AgentDescriptor = {
  name: 'hermes',
  label: 'Hermes',
  command: 'hermes',
  install: 'the installer at https://github.com/NousResearch/hermes-agent',
  stores: ['~/.hermes', '$HERMES_HOME'],
  reader: async () => (await import('../../index/sources/hermes/reader.ts')).hermesReader,
  launcher: {
    resumeArgs: (id) => ['--resume', id],
    handOff: async () => (await import('../../session/takeover/first-prompts.ts')).hermesHandOff,
    storeEnv: (database) => ({ HERMES_HOME: dirname(database) }),
  },
  driver: {
    args: ['acp'],
    // It asks only about edits, and the commands that it takes to be dangerous.
    asks: false,
    takesMcpServers: true,
    load: async () =>
      (await import('../../agents/drivers/acp/hermes.ts')).hermesDriver('Run `hermes model`.'),
  },
};
