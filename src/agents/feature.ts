import type { Feature } from '../protocol/feature.ts';
import { Supervisor, type SupervisorOptions } from './supervisor.ts';
import { spawnTool } from './tools.ts';

const MAX_DEPTH = 2;

const CHILD_ROLE =
  'You are a sub-agent: another agent wrote your task, and sees only your final answer. ' +
  'Make that answer complete in itself, with what you found, changed and could not do.';

export function agentsFeature(options: SupervisorOptions): Feature {
  const supervisor = new Supervisor(options);
  const tools = options.depth < MAX_DEPTH ? [spawnTool(supervisor)] : [];
  return {
    tools: () => tools,
    prompt: async () => (options.depth > 0 ? CHILD_ROLE : undefined),
    close: () => supervisor.close(),
  };
}
