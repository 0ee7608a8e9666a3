import type { AgentDescriptor } from '../descriptor.ts';

export const pi: AgentDescriptor = {
  name: 'pi',
  label: 'pi',
  command: 'pi',
  install: 'npm install -g @mariozechner/pi-coding-agent',
  stores: ['~/.pi/agent', '$PI_CODING_AGENT_DIR', '$PI_CODING_AGENT_SESSION_DIR'],
  reader: async () => (await import('../../index/sources/pi.ts')).piReader,
  launcher: {
    resumeArgs: (id) => ['--session', id],
    forkArgs: (id) => ['--fork', id],
    handOff: async () => (await import('../../session/takeover/first-prompts.ts')).piHandOff,
  },
  driver: {
    asks: true,
    takesMcpServers: false,
    forks: true,
    load: async () =>
      (await import('../../agents/drivers/pi/driver.ts')).piDriver('To log in, run `pi` and type /login.'),
  },
};
