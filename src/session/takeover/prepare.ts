import { setTimeout as sleep } from 'node:timers/promises';
import { selfCommand } from '../../system/program.ts';
import { parseAgentName } from '../../registry/agents.ts';
import type { History, Launch, TakeoverRequest } from '../../protocol/history.ts';
import { formatSessionRef } from '../../index/session-ref.ts';
import type { LocalMachine } from '../../registry/descriptor.ts';
import { UserError } from '../../system/errors.ts';
import type { Store } from '../../store/store.ts';
import { composeBrief } from '../handoff/brief.ts';
import { importSession } from '../handoff/import.ts';
import { readForHandoff } from '../handoff/items.ts';
import { createBriefFolder, type PreparedLaunch, removeBriefFolder } from './brief-folder.ts';
import { launchable, resumeArgsOf } from './launchable.ts';
import { planSessionTakeover, type Start, type TakeoverPlan } from './plan.ts';

const REFRESH_PATIENCE_MS = 1000;

/** Plans on a fresh index: since the last refresh, the session may have been made, continued or deleted. */
export async function planFromIndex(
  request: TakeoverRequest,
  history: History,
  cwd: string,
): Promise<TakeoverPlan> {
  const agent = parseAgentName(request.agent);
  if (!agent) return planSessionTakeover(request, [], cwd);
  const attempt = async (): Promise<TakeoverPlan> =>
    planSessionTakeover(request, await history.lookUp({ agent, id: request.id.trim() }), cwd);
  const refreshed = history.refresh();
  // A first index can take minutes, and what it has already stored is fresh.
  await Promise.race([refreshed, sleep(REFRESH_PATIENCE_MS, undefined, { ref: false })]);
  const plan = await attempt();
  return plan.type === 'not-found' ? refreshed.then(attempt) : plan;
}

/** What a hand-off needs. */
export interface HandOffSources extends LocalMachine {
  history: History;
  store(): Store;
  /** Of the model that baton would continue with, if one is set. */
  contextWindow(): Promise<number | undefined>;
}

/** Gives the id of the new baton session. */
export async function copyIntoBaton({ session, cwd }: Start, sources: HandOffSources): Promise<string> {
  return importSession({
    store: sources.store(),
    source: { ...session, workspace: cwd },
    items: readForHandoff(sources.history, session),
    window: await sources.contextWindow(),
  });
}

export async function prepareLaunch(plan: Start, sources: HandOffSources): Promise<PreparedLaunch> {
  const { agent, session, cwd } = plan;
  const { command, storeEnv } = launchable(agent);
  if (plan.args && storeEnv) {
    const { location } = await sources.history.read(session, { first: 0 });
    if (location) return { command, args: plan.args, cwd, env: storeEnv(location) };
  }
  if (agent !== 'baton') return plan.args ? { command, args: plan.args, cwd } : prepareHandOff(plan, sources);
  const self = selfCommand();
  const args = plan.args ?? resumeArgsOf(agent, await copyIntoBaton(plan, sources));
  return { command: self.command, args: [...self.args, ...args], cwd };
}

async function prepareHandOff(
  { agent, session, cwd }: Start,
  { history, paths, env }: HandOffSources,
): Promise<PreparedLaunch> {
  const { command, label, window, handOff } = launchable(agent);
  if (!handOff) throw new UserError(`baton does not know how to hand a conversation to ${label}.`);
  const brief = await composeBrief(session, readForHandoff(history, session), { window });
  const folder = await createBriefFolder(paths);
  try {
    const start = await (await handOff())(brief, { command, cwd, folder, paths, env });
    return { command, cwd, ...start, briefFolder: folder };
  } catch (error) {
    await removeBriefFolder(folder);
    throw error;
  }
}

/** What a person would type to carry out the plan. */
export function manualLaunch({ agent, session, args, cwd }: Start): Launch {
  const { command, storeEnv } = launchable(agent);
  if (args && !storeEnv) return { command, args, cwd };
  const takeover = ['takeover', formatSessionRef(session), '--with', agent, '--workspace', cwd];
  return { command: 'baton', args: takeover, cwd };
}
