import { AgentChoice, type AgentChoiceOptions } from '../../features/navigation/agent-choice.ts';
import { SessionSwitching } from '../../features/navigation/switching.ts';
import type { SessionParts } from '../../session/engine.ts';
import type { SessionSetup } from '../../session/session.ts';
import { takeoverFeature, type TakeoverFeature } from '../../session/takeover/feature.ts';
import { findAgent, installedAgents } from '../../agents/drivers/list.ts';
import type { SessionContext } from './context.ts';

interface Navigation extends Pick<SessionSetup, 'takeOver'> {
  switching: SessionSwitching;
  agentChoice: AgentChoice;
  takeover: TakeoverFeature;
}

/** Moving to another session or another agent: resume, hand-off and takeover. */
export function setUpNavigation(
  parts: SessionParts,
  { env, paths, live: { settings }, store, manager, history, terminal, clients, flags }: SessionContext,
  choice: Pick<AgentChoiceOptions, 'contextWindow' | 'available' | 'answerer' | 'handOff'>,
): Navigation {
  const { host, transcript } = parts;
  const switching = new SessionSwitching(host, store, manager, clients && { clients, flags });
  const agentChoice = new AgentChoice(parts, {
    store,
    manager,
    paths,
    ...choice,
    installed: () => installedAgents(settings, env),
    find: (name) => findAgent(name, settings, env),
  });
  const takeover = takeoverFeature({
    contextWindow: choice.contextWindow,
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
      // The finder lists a session that baton drove under the vendor's name. Resume it in baton, where it was held.
      const { where, with: other, fork, workspace } = request;
      const asItIs = where !== 'terminal' && !other && !fork && !workspace;
      const driven = asItIs && store.driving(request);
      await (driven ? switching.resume(driven.id) : takeover.takeOver(request));
    },
  };
}
