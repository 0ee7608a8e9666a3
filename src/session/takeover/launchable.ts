import { AGENTS, agentNamed } from '../../registry/agents.ts';
import type { AgentDescriptor, Launcher } from '../../registry/descriptor.ts';
import { UserError } from '../../system/errors.ts';
import { isOnPath } from '../../system/program.ts';
import { takesHandOff } from './plan.ts';

/** Throws if baton cannot open that agent's interface. */
export function launchable(name: string): AgentDescriptor & Launcher {
  const agent = agentNamed(name);
  if (!agent?.launcher) throw new UserError(`baton does not know how to open the interface of ${name}.`);
  return { ...agent, ...agent.launcher };
}

/** Throws if the agent cannot resume that session. */
export function resumeArgsOf(name: string, id: string): string[] {
  const { label, resumeArgs } = launchable(name);
  const args = resumeArgs(id);
  if (!args) throw new UserError(`${label} cannot resume the session ${id}.`);
  return args;
}

/** baton starts itself by its own path, so it need not be on `PATH`. */
export async function isInstalled(
  { name, command }: AgentDescriptor,
  env: NodeJS.ProcessEnv,
): Promise<boolean> {
  return name === 'baton' || isOnPath(command, env);
}

/** The names of the agents on this machine whose interface can be handed a conversation. */
export async function launchableAgents(env: NodeJS.ProcessEnv): Promise<string[]> {
  const agents = AGENTS.filter(takesHandOff);
  const found = await Promise.all(agents.map((agent) => isInstalled(agent, env)));
  return agents.filter((_, at) => found[at]).map(({ name }) => name);
}
