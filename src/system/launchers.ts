import { dirname } from 'node:path';
import type { HistoryAgent } from '../protocol/agent-names.ts';

/** How to start one agent's own interface. */
export interface Launcher {
  label: string;
  command: string;
  resumeArgs(id: string): string[];
  /** Without these, something of it holds the session after the user has quit. */
  soleWriterArgs?: string[];
  /** Goes on in a copy of the session. Absent if the agent cannot. */
  forkArgs?(id: string): string[];
  /** Starts a new session and submits `prompt`, which must not start with a dash. */
  promptArgs(prompt: string): string[];
  /** The variables without which it would look for the session in another of its stores. */
  storeEnv?(location: string): Record<string, string>;
  /** It resumes a session only in the folder where that began. */
  boundToFolder?: true;
  /** How to get it, as the end of "Install it with: ". */
  install: string;
}

export const launchers: Record<HistoryAgent, Launcher> = {
  baton: {
    label: 'baton',
    command: 'baton',
    resumeArgs: (id) => ['--resume', id],
    forkArgs: (id) => ['--resume', id, '--fork'],
    promptArgs: (prompt) => [prompt],
    boundToFolder: true,
    install: 'npm link, in its folder',
  },
  claude: {
    label: 'Claude Code',
    command: 'claude',
    resumeArgs: (id) => ['--resume', id],
    forkArgs: (id) => ['--resume', id, '--fork-session'],
    promptArgs: (prompt) => [prompt],
    install: 'npm install -g @anthropic-ai/claude-code',
  },
  codex: {
    label: 'Codex',
    command: 'codex',
    resumeArgs: (id) => ['resume', id],
    soleWriterArgs: ['--no-daemon'],
    forkArgs: (id) => ['fork', id],
    promptArgs: (prompt) => [prompt],
    install: 'npm install -g @openai/codex',
  },
  opencode: {
    label: 'OpenCode',
    command: 'opencode',
    resumeArgs: (id) => ['--session', id],
    forkArgs: (id) => ['--session', id, '--fork'],
    promptArgs: (prompt) => ['--prompt', prompt],
    boundToFolder: true,
    install: 'npm install -g opencode-ai',
  },
  hermes: {
    label: 'Hermes',
    command: 'hermes',
    resumeArgs: (id) => ['--resume', id],
    promptArgs: (prompt) => ['chat', '-q', prompt],
    storeEnv: (database) => ({ HERMES_HOME: dirname(database) }),
    install: 'the installer at https://github.com/NousResearch/hermes-agent',
  },
  gemini: {
    label: 'Gemini CLI',
    command: 'gemini',
    resumeArgs: (id) => ['--resume', id],
    promptArgs: (prompt) => ['-i', prompt],
    boundToFolder: true,
    install: 'npm install -g @google/gemini-cli',
  },
  pi: {
    label: 'pi',
    command: 'pi',
    resumeArgs: (id) => ['--session', id],
    forkArgs: (id) => ['--fork', id],
    promptArgs: (prompt) => [prompt],
    install: 'npm install -g @mariozechner/pi-coding-agent',
  },
};
