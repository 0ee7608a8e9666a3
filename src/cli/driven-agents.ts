import { type DrivenAgent, drivenAgents, installedAmong } from '../agents/drivers/list.ts';
import type { Settings } from '../config/settings.ts';
import { UsageError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';

export function installedAgents(settings: Settings, env: NodeJS.ProcessEnv): Promise<DrivenAgent[]> {
  return installedAmong(drivenAgents(settings.acpAgents), env);
}

/** Nothing if the name is baton's own. Rejects with a `UsageError` if it is unknown or not installed. */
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
