import { HISTORY_AGENTS, type HistoryAgent } from '../protocol/agent-names.ts';
import { launchers } from './launchers.ts';
import { isOnPath } from './preflight.ts';

/** baton starts itself by its own path, so it need not be on `PATH`. */
export async function isInstalled(agent: HistoryAgent, env: NodeJS.ProcessEnv): Promise<boolean> {
  return agent === 'baton' || isOnPath(launchers[agent].command, env);
}

export async function installedAgents(env: NodeJS.ProcessEnv): Promise<HistoryAgent[]> {
  const found = await Promise.all(HISTORY_AGENTS.map((agent) => isInstalled(agent, env)));
  return HISTORY_AGENTS.filter((_, at) => found[at]);
}
