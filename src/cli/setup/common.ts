import type { AgentsFeature } from '../../agents/feature.ts';
import { shellEnvironment } from '../../config/environment.ts';
import { historyFeature } from '../../index/feature.ts';
import type { Endpoint } from '../../protocol/endpoint.ts';
import type { Feature } from '../../protocol/feature.ts';
import type { Gate } from '../../permissions/gate.ts';
import type { AgentChoice } from '../../features/navigation/agent-choice.ts';
import { exportCommand } from '../../features/navigation/export.ts';
import { lostFolderFeature } from '../../features/navigation/lost-folder.ts';
import type { SessionParts } from '../../session/engine.ts';
import { goalFeature } from '../../features/goal.ts';
import { loopsFeature } from '../../features/loops.ts';
import { userShellFeature } from '../../features/user-shell.ts';
import type { SessionSetup } from '../../session/session.ts';
import type { TakeoverOptions } from '../../session/takeover/feature.ts';
import { type UndoFeature, undoFeature } from '../../workspace/undo/feature.ts';
import { setUpApprovals } from './approvals.ts';
import { setUpExtensions } from './extensions.ts';
import { setUpNavigation } from './navigation.ts';
import { setUpSubAgents } from './sub-agents.ts';
import type { SessionContext } from './context.ts';

/** baton's own model, which its children and imported sessions use whichever agent is the main one. */
interface OwnModel {
  endpoint(name?: string): Endpoint | undefined;
  contextWindow(): Promise<number | undefined>;
}

interface Common extends Pick<SessionSetup, 'takeOver' | 'inherit'> {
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
export function setUpCommon(
  parts: SessionParts,
  context: SessionContext,
  model: OwnModel,
  releaseOwn?: TakeoverOptions['releaseOwn'],
): Common {
  const { host } = parts;
  const { env, paths, live, history, child, manager, terminal } = context;
  const { settings } = live;
  const { features: extensions, skills } = setUpExtensions(host, context);
  const { permissions, gate } = setUpApprovals(host, context, skills);
  // The parent watches the workspace while a sub-agent works.
  const undo = child ? undefined : undoFeature(host, paths, env);
  const { switching, agentChoice, takeover, takeOver } = setUpNavigation(parts, context, {
    releaseOwn,
    contextWindow: model.contextWindow,
    takeOverChild: (handle, where) => agents.takeOver(handle, where),
  });
  const agents: AgentsFeature = setUpSubAgents(host, context, {
    sessions: takeover.children,
    endpoint: model.endpoint,
    grant: () => permissions.grant,
    ruleAgainst: (names) => permissions.ruleAgainstAgent(names),
    beforeWriting: undo?.watchWorkspace,
  });
  return {
    gate,
    undo,
    agentChoice,
    agents,
    extensions,
    navigation: [
      lostFolderFeature(host, { manager, home: paths.home, attended: terminal !== undefined }),
      switching,
      { commands: () => [exportCommand(parts, paths.home)] },
    ],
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
    takeOver,
  };
}
