import type { AgentDescriptor } from '../descriptor.ts';

export const claude: AgentDescriptor = {
  name: 'claude',
  label: 'Claude Code',
  command: 'claude',
  install: 'npm install -g @anthropic-ai/claude-code',
  window: 200_000,
  stores: ['~/.claude/projects', '$CLAUDE_CONFIG_DIR'],
  reader: async () => (await import('../../index/sources/claude.ts')).claudeReader,
  launcher: {
    resumeArgs: (id) => ['--resume', id],
    forkArgs: (id) => ['--resume', id, '--fork-session'],
    handOff: async () => (await import('../../session/takeover/first-prompts.ts')).pipedHandOff,
  },
  driver: {
    asks: true,
    takesMcpServers: true,
    forks: true,
    reportsCost: true,
    load: async () =>
      (await import('../../agents/drivers/claude/driver.ts')).claudeDriver(
        'To log in, run `claude` and type /login.',
      ),
  },
  holder: async () => (await import('../../session/takeover/holder.ts')).claudeHolder,
};
