import type { AgentDescriptor } from '../descriptor.ts';

export const qwen: AgentDescriptor = {
  name: 'qwen',
  label: 'Qwen Code',
  command: 'qwen',
  install: 'npm install -g @qwen-code/qwen-code',
  reader: async () => (await import('../../index/sources/qwen.ts')).qwenReader,
  stores: ['~/.qwen/projects', '$QWEN_HOME', '$QWEN_RUNTIME_DIR'],
  launcher: {
    resumeArgs: (id) => ['--resume', id],
    handOff: async () => (await import('../../session/takeover/first-prompts.ts')).qwenHandOff,
    boundToFolder: true,
  },
  driver: {
    args: ['--acp', '--approval-mode', 'default'],
    // It does not ask about the commands that it takes to be safe, nor about what its settings allow.
    asks: false,
    takesMcpServers: true,
    load: async () =>
      (await import('../../agents/drivers/acp/plain.ts')).plainAcpDriver(
        'Qwen Code',
        'Run `qwen` and type /auth.',
      ),
  },
};
