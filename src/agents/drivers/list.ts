import type { AcpAgent } from '../../config/schema.ts';
import type { Driver } from '../../protocol/driver.ts';
import { DRIVABLE_AGENTS } from '../../registry/agents.ts';
import type { DriverEntry } from '../../registry/descriptor.ts';
import { isOnPath } from '../../system/program.ts';
import type { Settings } from '../../config/settings.ts';
import { UsageError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';

/** An agent that baton can drive: a built-in one, or one from `acp_agents`. */
export interface DrivenAgent extends DriverEntry {
  name: string;
  label: string;
  command: string;
  /** Absent for an agent that the user added. */
  install?: string;
  isAdded?: true;
}

export const DRIVEN_AGENTS: DrivenAgent[] = [...DRIVABLE_AGENTS];

/** The built-in agents, then those that the user added, which replace any of the same name. */
export function drivenAgents(added: Map<string, AcpAgent>): DrivenAgent[] {
  const own = [...added].map(([name, { command, args }]): DrivenAgent => {
    const login = `Run \`${command}\` by itself and log in.`;
    const load = async (): Promise<Driver> => (await import('./acp/plain.ts')).plainAcpDriver(name, login);
    return { name, label: name, command, args, asks: false, takesMcpServers: true, isAdded: true, load };
  });
  return [...DRIVEN_AGENTS.filter(({ name }) => !added.has(name)), ...own];
}

/** Looks along `PATH` and starts nothing. */
export async function installedAmong(agents: DrivenAgent[], env: NodeJS.ProcessEnv): Promise<DrivenAgent[]> {
  const found = await Promise.all(agents.map(({ command }) => isOnPath(command, env)));
  return agents.filter((_, at) => found[at]);
}

export function installedAgents(settings: Settings, env: NodeJS.ProcessEnv): Promise<DrivenAgent[]> {
  return installedAmong(drivenAgents(settings.acpAgents), env);
}

/** Undefined for `baton` itself. Rejects with a `UsageError` if it is unknown or not installed. */
export async function findAgent(
  given: string,
  settings: Settings,
  env: NodeJS.ProcessEnv,
): Promise<DrivenAgent | undefined> {
  const wanted = given.trim().toLowerCase();
  if (wanted === 'baton') return undefined;
  const known = drivenAgents(settings.acpAgents);
  const agent = known.find(({ name }) => name === wanted);
  if (!agent) {
    const names = ['baton', ...known.map(({ name }) => name)].join(', ');
    throw new UsageError(`There is no agent called "${oneLine(given)}". Choose from ${names}.`);
  }
  if ((await installedAmong([agent], env)).length > 0) return agent;
  const remedy = agent.install ? `Install it with: ${agent.install}` : 'Check its command under acp_agents.';
  throw new UsageError(`${agent.label} is not installed: ${agent.command} is not on PATH. ${remedy}`);
}
