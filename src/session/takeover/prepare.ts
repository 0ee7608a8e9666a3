import { setTimeout as sleep } from 'node:timers/promises';
import { selfCommand } from '../../system/program.ts';
import { parseAgentName } from '../../registry/agents.ts';
import type { History, Launch, TakeoverRequest } from '../../protocol/history.ts';
import { formatSessionRef } from '../../index/session-ref.ts';
import type { Store } from '../../store/store.ts';
import { handoffBrief } from '../handoff/brief.ts';
import { importSession } from '../handoff/import.ts';
import { readForHandoff } from '../handoff/items.ts';
import { launchable } from './launchable.ts';
import { planSessionTakeover, type Start, type TakeoverPlan } from './plan.ts';

const REFRESH_PATIENCE_MS = 1000;
/** With no model set, a size that nearly any will take. */
const ASSUMED_WINDOW = 32_000;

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
export interface HandOffSources {
  history: History;
  store(): Store;
  /** Of the model that baton would continue with, if one is set. */
  contextWindow(): Promise<number | undefined>;
}

export function copiesIntoBaton({ agent, mode }: Start): boolean {
  return agent === 'baton' && mode === 'hand-off';
}

/** Gives the id of the new baton session. */
export async function copyIntoBaton({ session, cwd }: Start, sources: HandOffSources): Promise<string> {
  return importSession({
    store: sources.store(),
    source: { ...session, workspace: cwd },
    items: readForHandoff(sources.history, session),
    window: (await sources.contextWindow()) ?? ASSUMED_WINDOW,
  });
}

export async function prepareLaunch(plan: Start, sources: HandOffSources): Promise<Launch> {
  const { agent, session, cwd } = plan;
  const { command, promptArgs, resumeArgs, storeEnv } = launchable(agent);
  if (plan.args && storeEnv) {
    const { location } = await sources.history.read(session, { first: 0 });
    if (location) return { command, args: plan.args, cwd, env: storeEnv(location) };
  }
  if (agent !== 'baton') {
    const args =
      plan.args ??
      promptArgs(await handoffBrief(session, readForHandoff(sources.history, session), { window: 9000 }));
    return { command, args, cwd };
  }
  const self = selfCommand();
  const args = plan.args ?? resumeArgs(await copyIntoBaton(plan, sources));
  return { command: self.command, args: [...self.args, ...args], cwd };
}

/** What a person would type to carry out the plan. */
export function manualLaunch({ agent, session, args, cwd }: Start): Launch {
  const { command, storeEnv } = launchable(agent);
  if (args && !storeEnv) return { command, args, cwd };
  const takeover = ['takeover', formatSessionRef(session), '--with', agent, '--workspace', cwd];
  return { command: 'baton', args: takeover, cwd };
}
