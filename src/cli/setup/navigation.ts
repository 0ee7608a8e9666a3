import { AgentChoice } from '../../features/navigation/agent-choice.ts';
import { SessionSwitching } from '../../features/navigation/switching.ts';
import type { SessionParts } from '../../session/engine.ts';
import type { SessionSetup } from '../../session/session.ts';
import { takeoverFeature, type TakeoverOptions } from '../../session/takeover/feature.ts';
import { findAgent, installedAgents } from '../driven-agents.ts';
import type { SessionContext } from './context.ts';

interface Navigation extends Pick<SessionSetup, 'takeOver'> {
  switching: SessionSwitching;
  agentChoice: AgentChoice;
  takeover: ReturnType<typeof takeoverFeature>;
}

/** The ways to another session, or another agent. */
export function setUpNavigation(
  parts: SessionParts,
  { env, paths, live: { settings }, store, manager, history, terminal }: SessionContext,
  options: Pick<TakeoverOptions, 'contextWindow' | 'releaseOwn' | 'takeOverChild'>,
): Navigation {
  const { host, transcript } = parts;
  const switching = new SessionSwitching(host, store, manager);
  const agentChoice = new AgentChoice(parts, {
    store,
    manager,
    switching,
    paths,
    contextWindow: options.contextWindow,
    installed: () => installedAgents(settings, env),
    find: (name) => findAgent(name, settings, env),
  });
  const takeover = takeoverFeature({
    ...options,
    host,
    paths,
    env,
    history,
    terminal,
    transcript,
    store: () => store,
    switchTo: (id) => switching.resume(id),
  });
  return {
    switching,
    agentChoice,
    takeover,
    async takeOver(request) {
      // The finder lists a conversation that baton drove under its agent's name, but it goes on where it was had.
      const { where, with: other, fork, workspace } = request;
      const asItIs = where !== 'terminal' && !other && !fork && !workspace;
      const driven = asItIs && store.driving(request);
      await (driven ? switching.resume(driven.id) : takeover.takeOver(request));
    },
  };
}
