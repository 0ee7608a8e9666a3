import type { AgentsFeature } from '../../agents/feature.ts';
import { shellEnvironment } from '../../config/environment.ts';
import { historyFeature } from '../../index/feature.ts';
import type { Endpoint } from '../../protocol/endpoint.ts';
import type { Feature } from '../../protocol/feature.ts';
import type { Gate } from '../../session/approvals/gate.ts';
import type { AgentChoice } from '../../session/commands/agent-choice.ts';
import { exportCommand } from '../../session/commands/export.ts';
import { lostFolderFeature } from '../../session/commands/lost-folder.ts';
import type { SessionParts } from '../../session/engine.ts';
import { goalFeature } from '../../session/features/goal.ts';
import { loopsFeature } from '../../session/features/loops.ts';
import { userShellFeature } from '../../session/features/user-shell.ts';
import type { Equipment } from '../../session/session.ts';
import type { TakeoverOptions } from '../../session/takeover/feature.ts';
import { type UndoFeature, undoFeature } from '../../session/undo/feature.ts';
import { equipApprovals } from './approvals.ts';
import { equipExtensions } from './extensions.ts';
import { equipMoves } from './moves.ts';
import { equipSubAgents } from './sub-agents.ts';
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
  const { env, paths, live, history, child, manager, terminal } = surroundings;
  const { settings } = live;
  const { features: extensions, skills } = equipExtensions(host, surroundings);
  const { permissions, gate } = equipApprovals(host, surroundings, skills);
  // The parent watches the workspace while a sub-agent works.
  const undo = child ? undefined : undoFeature(host, paths, env);
  const { switching, agentChoice, takeover, takeOver } = equipMoves(parts, surroundings, {
    lendOwn,
    contextWindow: model.contextWindow,
    takeOverChild: (handle, where) => agents.takeOver(handle, where),
  });
  const agents: AgentsFeature = equipSubAgents(host, surroundings, {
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
