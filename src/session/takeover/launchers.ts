import type { HistoryAgent } from '../../protocol/agent-names.ts';

/** How to start one agent on a session of its own. */
export interface Launcher {
  label: string;
  command: string;
  resumeArgs(id: string): string[];
  /** The command that installs it. */
  install: string;
}

export const launchers: Record<HistoryAgent, Launcher> = {
  claude: {
    label: 'Claude Code',
    command: 'claude',
    resumeArgs: (id) => ['--resume', id],
    install: 'npm install -g @anthropic-ai/claude-code',
  },
  codex: {
    label: 'Codex',
    command: 'codex',
    resumeArgs: (id) => ['resume', id],
    install: 'npm install -g @openai/codex',
  },
};
