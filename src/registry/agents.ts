// Every layer reads this list, so it holds only data. Readers, drivers and holders are loaded when they are used.
import { dirname } from 'node:path';
import type { AgentDescriptor } from './descriptor.ts';

/** Every built-in agent, in the order in which they are listed to the user. */
export const AGENTS: readonly AgentDescriptor[] = [
  {
    name: 'baton',
    label: 'baton',
    command: 'baton',
    install: 'npm link, in its folder',
    reader: async () => (await import('../index/sources/baton.ts')).batonReader,
    launcher: {
      resumeArgs: (id) => ['--resume', id],
      forkArgs: (id) => ['--resume', id, '--fork'],
      boundToFolder: true,
    },
    holder: async () => (await import('../session/takeover/holder.ts')).batonHolder,
  },
  {
    name: 'claude',
    label: 'Claude Code',
    command: 'claude',
    install: 'npm install -g @anthropic-ai/claude-code',
    window: 200_000,
    reader: async () => (await import('../index/sources/claude.ts')).claudeReader,
    launcher: {
      resumeArgs: (id) => ['--resume', id],
      forkArgs: (id) => ['--resume', id, '--fork-session'],
      handOff: async () => (await import('../session/takeover/first-prompts.ts')).claudeHandOff,
    },
    driver: {
      asks: true,
      takesMcpServers: true,
      forks: true,
      reportsCost: true,
      load: async () =>
        (await import('../agents/drivers/claude/driver.ts')).claudeDriver(typeLogin('claude')),
    },
    holder: async () => (await import('../session/takeover/holder.ts')).claudeHolder,
  },
  {
    name: 'codex',
    label: 'Codex',
    command: 'codex',
    install: 'npm install -g @openai/codex',
    window: 258_000,
    reader: async () => (await import('../index/sources/codex.ts')).codexReader,
    launcher: {
      resumeArgs: (id) => ['resume', id],
      soleWriterArgs: ['--no-daemon'],
      forkArgs: (id) => ['fork', id],
      handOff: async () => (await import('../session/takeover/codex-import.ts')).codexHandOff,
    },
    driver: {
      asks: true,
      takesMcpServers: true,
      forks: true,
      load: async () => (await import('../agents/drivers/codex/driver.ts')).codexDriver('Run `codex login`.'),
    },
    holder: async () => (await import('../session/takeover/holder.ts')).codexHolder,
  },
  {
    name: 'opencode',
    label: 'OpenCode',
    command: 'opencode',
    install: 'npm install -g opencode-ai',
    reader: async () => (await import('../index/sources/opencode/reader.ts')).opencodeReader,
    launcher: {
      resumeArgs: (id) => ['--session', id],
      forkArgs: (id) => ['--session', id, '--fork'],
      handOff: async () => (await import('../session/takeover/first-prompts.ts')).opencodeHandOff,
      boundToFolder: true,
    },
    driver: {
      asks: true,
      takesMcpServers: true,
      load: async () =>
        (await import('../agents/drivers/acp/opencode.ts')).opencodeDriver('Run `opencode auth login`.'),
    },
  },
  {
    name: 'hermes',
    label: 'Hermes',
    command: 'hermes',
    install: 'the installer at https://github.com/NousResearch/hermes-agent',
    reader: async () => (await import('../index/sources/hermes/reader.ts')).hermesReader,
    launcher: {
      resumeArgs: (id) => ['--resume', id],
      handOff: async () => (await import('../session/takeover/first-prompts.ts')).hermesHandOff,
      storeEnv: (database) => ({ HERMES_HOME: dirname(database) }),
    },
    driver: {
      args: ['acp'],
      // It asks only about the commands that it takes to be dangerous.
      asks: false,
      takesMcpServers: true,
      load: async () =>
        (await import('../agents/drivers/acp/plain.ts')).plainAcpDriver('Hermes', 'Run `hermes model`.'),
    },
  },
  {
    name: 'gemini',
    label: 'Gemini CLI',
    command: 'gemini',
    install: 'npm install -g @google/gemini-cli',
    window: 1_000_000,
    reader: async () => (await import('../index/sources/gemini/reader.ts')).geminiReader,
    launcher: {
      resumeArgs: (id) => ['--resume', id],
      handOff: async () => (await import('../session/takeover/first-prompts.ts')).geminiHandOff,
      boundToFolder: true,
    },
    driver: {
      asks: true,
      takesMcpServers: true,
      load: async () =>
        (await import('../agents/drivers/acp/gemini.ts')).geminiDriver('Run `gemini` and sign in.'),
    },
  },
  {
    name: 'pi',
    label: 'pi',
    command: 'pi',
    install: 'npm install -g @mariozechner/pi-coding-agent',
    reader: async () => (await import('../index/sources/pi.ts')).piReader,
    launcher: {
      resumeArgs: (id) => ['--session', id],
      forkArgs: (id) => ['--fork', id],
      handOff: async () => (await import('../session/takeover/first-prompts.ts')).piHandOff,
    },
    driver: {
      asks: true,
      takesMcpServers: false,
      forks: true,
      load: async () => (await import('../agents/drivers/pi/driver.ts')).piDriver(typeLogin('pi')),
    },
  },
];

/** The names of the agents whose past sessions baton can read. */
export const HISTORY_AGENTS = AGENTS.filter(({ reader }) => reader).map(({ name }) => name);

/** The agents that baton can drive. Those whose approval requests reach baton come first. */
export const DRIVABLE_AGENTS = AGENTS.flatMap(({ name, label, command, install, driver }) =>
  driver ? [{ name, label, command, install, ...driver }] : [],
).toSorted((a, b) => Number(b.asks) - Number(a.asks));

/** Forgives case and stray spaces. */
export function agentNamed(text: string): AgentDescriptor | undefined {
  return AGENTS.find(({ name }) => name === text.trim().toLowerCase());
}

/** The window to assume for an agent that has not yet said its own. Nothing if it could be any size. */
export function windowOf(agent: string): number | undefined {
  return agentNamed(agent)?.window;
}

/** The name of the agent that `text` means, if baton can read that agent's history. */
export function parseAgentName(text: string): string | undefined {
  const agent = agentNamed(text);
  return agent?.reader && agent.name;
}

export function unknownAgentMessage(text: string): string {
  return `baton knows no sessions of an agent called ${JSON.stringify(text)}. Choose from ${HISTORY_AGENTS.join(', ')}.`;
}

function typeLogin(command: string): string {
  return `To log in, run \`${command}\` and type /login.`;
}
