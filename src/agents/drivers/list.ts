import { launchers } from '../../system/launchers.ts';
import { isOnPath } from '../../system/preflight.ts';
import type { AcpAgent } from '../../config/schema.ts';
import type { HistoryAgent } from '../../protocol/agent-names.ts';
import type { Driver } from '../../protocol/driver.ts';

/** An agent that baton can drive. */
export interface DrivenAgent {
  name: string;
  label: string;
  command: string;
  /** For `DriverTerms.args`. */
  args?: string[];
  /** How to get it, as the end of "Install it with: ". */
  install?: string;
  /** Whether its approval requests reach baton. */
  asks: boolean;
  takesMcpServers: boolean;
  load(): Promise<Driver>;
}

export const DRIVEN_AGENTS: DrivenAgent[] = [
  known('claude', {
    asks: true,
    takesMcpServers: true,
    load: async () => (await import('./claude/driver.ts')).claudeDriver(typeLogin('claude')),
  }),
  known('codex', {
    asks: true,
    takesMcpServers: true,
    load: async () => (await import('./codex/driver.ts')).codexDriver('Run `codex login`.'),
  }),
  known('opencode', {
    asks: true,
    takesMcpServers: true,
    load: async () => (await import('./acp/opencode.ts')).opencodeDriver('Run `opencode auth login`.'),
  }),
  known('gemini', {
    asks: true,
    takesMcpServers: true,
    load: async () => (await import('./acp/gemini.ts')).geminiDriver('Run `gemini` and sign in.'),
  }),
  known('pi', {
    asks: true,
    takesMcpServers: false,
    load: async () => (await import('./pi/driver.ts')).piDriver(typeLogin('pi')),
  }),
  known('hermes', {
    args: ['acp'],
    // Only about the commands that it takes to be dangerous.
    asks: false,
    takesMcpServers: true,
    load: () => loadPlainAcp('Hermes', 'Run `hermes model`.'),
  }),
];

/** The built-in agents, then those that the user added. */
export function drivenAgents(added: Map<string, AcpAgent>): DrivenAgent[] {
  const own = [...added].map(([name, { command, args }]): DrivenAgent => {
    const login = `Run \`${command}\` by itself and log in.`;
    const load = (): Promise<Driver> => loadPlainAcp(name, login);
    return { name, label: name, command, args, asks: false, takesMcpServers: true, load };
  });
  return [...DRIVEN_AGENTS, ...own];
}

/** Looks along `PATH` and starts nothing. */
export async function installedAmong(agents: DrivenAgent[], env: NodeJS.ProcessEnv): Promise<DrivenAgent[]> {
  const found = await Promise.all(agents.map(({ command }) => isOnPath(command, env)));
  return agents.filter((_, at) => found[at]);
}

function typeLogin(command: string): string {
  return `To log in, run \`${command}\` and type /login.`;
}

function known(
  name: HistoryAgent,
  traits: Omit<DrivenAgent, 'name' | 'label' | 'command' | 'install'>,
): DrivenAgent {
  const { label, command, install } = launchers[name];
  return { name, label, command, install, ...traits };
}

async function loadPlainAcp(name: string, login: string): Promise<Driver> {
  return (await import('./acp/plain.ts')).plainAcpDriver(name, login);
}
