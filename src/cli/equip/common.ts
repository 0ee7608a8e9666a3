import { openBatonChild } from '../../agents/drivers/baton.ts';
import { drivenAgents } from '../../agents/drivers/list.ts';
import { type AgentsFeature, agentsFeature } from '../../agents/feature.ts';
import { shellEnvironment } from '../../config/environment.ts';
import { historyFeature } from '../../index/feature.ts';
import type { Endpoint } from '../../protocol/endpoint.ts';
import type { Feature } from '../../protocol/feature.ts';
import { Gate } from '../../session/approvals/gate.ts';
import { Permissions } from '../../session/approvals/permissions.ts';
import { AgentChoice } from '../../session/commands/agent-choice.ts';
import { exportCommand } from '../../session/commands/export.ts';
import { SessionSwitching } from '../../session/commands/switching.ts';
import type { SessionParts } from '../../session/engine.ts';
import { goalFeature } from '../../session/features/goal.ts';
import { loopsFeature } from '../../session/features/loops.ts';
import type { Equipment } from '../../session/session.ts';
import { takeoverFeature, type TakeoverOptions } from '../../session/takeover/feature.ts';
import { type UndoFeature, undoFeature } from '../../session/undo/feature.ts';
import { userShellFeature } from '../../session/features/user-shell.ts';
import { findAgent, installedAgents } from '../driven-agents.ts';
import { equipExtensions } from './extensions.ts';
import type { Surroundings } from './surroundings.ts';

/** baton's own model, which its children and imported sessions use whichever agent is the main one. */
interface OwnModel {
  endpoint(name?: string): Endpoint | undefined;
  contextWindow(): Promise<number | undefined>;
}

interface Common extends Pick<Equipment, 'takeOver' | 'inherit'> {
  gate: Gate;
  undo?: UndoFeature;
  agentChoice: AgentChoice;
  /** The commands that move between sessions. */
  navigation: Feature[];
  /** What only the user's own session has. */
  mainOnly: Feature[];
  agents: AgentsFeature;
  /** The user's skills, commands and hooks. */
  extensions: Feature[];
}

/** What a session has whichever agent answers in it. */
export function equipCommon(
  parts: SessionParts,
  surroundings: Surroundings,
  model: OwnModel,
  lendOwn?: TakeoverOptions['lendOwn'],
): Common {
  const { host } = parts;
  const { env, paths, live, store, manager, history, terminal, child } = surroundings;
  const { settings } = live;
  const { contextWindow } = model;
  const { features: extensions, skills } = equipExtensions(host, surroundings);
  const permissions = new Permissions(host, {
    paths,
    rules: () => settings.permissions,
    inherited: child?.rules,
    readable: () => skills.folders(),
  });
  const gate = new Gate(host, {
    permissions,
    env: shellEnvironment(env, settings),
    trusted: () => settings.trusted,
    readOnly: child?.role.readOnly,
  });
  // The parent watches the workspace while a sub-agent works.
  const undo = child ? undefined : undoFeature(host, paths, env);
  const switching = new SessionSwitching(host, store, manager);
  const agentChoice = new AgentChoice(parts, {
    store,
    manager,
    switching,
    paths,
    contextWindow,
    installed: () => installedAgents(settings, env),
    find: (name) => findAgent(name, settings, env),
  });
  const takeover = takeoverFeature({
    host,
    paths,
    env,
    history,
    terminal,
    transcript: parts.transcript,
    lendOwn,
    store: () => store,
    contextWindow,
    switchTo: (id) => switching.resume(id),
    takeOverChild: (handle, where) => agents.takeOver(handle, where),
  });
  const agents = agentsFeature({
    host,
    paths,
    settings,
    child,
    env,
    vendors: () => drivenAgents(settings.acpAgents),
    sessions: takeover.children,
    endpoint: model.endpoint,
    grant: () => permissions.grant,
    beforeWriting: undo?.watchWorkspace,
    openChild(spec, emit) {
      const trustedProject = settings.trusted && !spec.launcher ? live.project : undefined;
      if (spec.agent) return surroundings.openVendorChild({ ...spec, trustedProject }, emit);
      return openBatonChild({ ...spec, trustedProject }, emit, { env, cwd: host.info.workspace });
    },
  });
  return {
    gate,
    undo,
    agentChoice,
    agents,
    extensions,
    navigation: [switching, { commands: () => [exportCommand(parts, paths.home)] }],
    mainOnly: undo
      ? [
          agentChoice,
          takeover,
          historyFeature(host, { history, autoRecall: () => settings.autoRecall }),
          undo,
          goalFeature(host),
          loopsFeature(parts),
          userShellFeature(parts, shellEnvironment(env, settings)),
        ]
      : [],
    inherit: child && ((grant) => permissions.inherit(grant)),
    async takeOver(request) {
      // The finder lists a conversation that baton drove under its agent's name, but it goes on where it was had.
      const { where, with: other, fork, workspace } = request;
      const asItIs = where !== 'terminal' && !other && !fork && !workspace;
      const driven = asItIs && store.driving(request);
      await (driven ? switching.resume(driven.id) : takeover.takeOver(request));
    },
  };
}
