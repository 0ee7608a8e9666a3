import type { AcpAgent } from '../../config/schema.ts';
import type { Driver } from '../../protocol/driver.ts';
import { DRIVABLE_AGENTS } from '../../registry/agents.ts';
import type { DriverEntry } from '../../registry/descriptor.ts';
import { isOnPath } from '../../system/program.ts';

/** An agent that baton can drive: a built-in one, or one from `acp_agents`. */
export interface DrivenAgent extends DriverEntry {
  name: string;
  label: string;
  command: string;
  /** Absent for an agent that the user added. */
  install?: string;
}

export const DRIVEN_AGENTS: DrivenAgent[] = [...DRIVABLE_AGENTS];

/** The built-in agents, then those that the user added. */
export function drivenAgents(added: Map<string, AcpAgent>): DrivenAgent[] {
  const own = [...added].map(([name, { command, args }]): DrivenAgent => {
    const login = `Run \`${command}\` by itself and log in.`;
    const load = async (): Promise<Driver> => (await import('./acp/plain.ts')).plainAcpDriver(name, login);
    return { name, label: name, command, args, asks: false, takesMcpServers: true, load };
  });
  return [...DRIVEN_AGENTS, ...own];
}

/** Looks along `PATH` and starts nothing. */
export async function installedAmong(agents: DrivenAgent[], env: NodeJS.ProcessEnv): Promise<DrivenAgent[]> {
  const found = await Promise.all(agents.map(({ command }) => isOnPath(command, env)));
  return agents.filter((_, at) => found[at]);
}
