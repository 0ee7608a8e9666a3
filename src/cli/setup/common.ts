import { type AgentsFeature, agentsFeature, type AgentsOptions } from '../../agents/feature.ts';
import { commandEnvironment, shellEnvironment } from '../../config/environment.ts';
import { historyFeature } from '../../index/feature.ts';
import type { Endpoint } from '../../protocol/endpoint.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import { Gate } from '../../permissions/gate.ts';
import type { AgentChoice } from '../../features/navigation/agent-choice.ts';
import { exportCommand } from '../../features/navigation/export.ts';
import { lostFolderFeature } from '../../features/navigation/lost-folder.ts';
import type { SessionParts } from '../../session/engine.ts';
import { branchFeature } from '../../features/branch.ts';
import { diffCommand } from '../../features/diff.ts';
import { worktreeFeature } from '../../features/worktrees/feature.ts';
import { Worktrees } from '../../agents/worktrees.ts';
import { goalFeature } from '../../features/goal.ts';
import { initFeature } from '../../features/init.ts';
import { keepPlanMode, planCommand } from '../../features/plan/mode.ts';
import { replaceable } from '../../extensions/skills/custom-commands.ts';
import { loopsFeature } from '../../features/loops.ts';
import { rewindFeature } from '../../features/rewind.ts';
import { userShellFeature } from '../../features/user-shell.ts';
import type { SessionSetup } from '../../session/session.ts';
import { takeoverCommand, type TakeoverCommandOptions } from '../../session/takeover/feature.ts';
import { type UndoFeature, undoFeature } from '../../workspace/undo/feature.ts';
import { setUpExtensions } from './extensions.ts';
import { setUpNavigation } from './navigation.ts';
import type { SessionContext } from './context.ts';
import { Permissions } from '../../permissions/permissions.ts';
import type { SkillLibrary } from '../../extensions/skills/library.ts';
import { openBatonChild } from '../../agents/drivers/baton.ts';
import { drivenAgents } from '../../agents/drivers/list.ts';

/** baton's own model, which its children and imported sessions use whichever agent is the main one. */
interface OwnModel {
  endpoint(name?: string): Endpoint | undefined;
  contextWindow(): Promise<number | undefined>;
}

interface CommonSetup extends Pick<SessionSetup, 'takeOver' | 'inherit'> {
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
  /** `/takeover`. It is made last, because it needs the engine to release a vendor's session. */
  takeoverCommand(releaseOwn?: TakeoverCommandOptions['releaseOwn']): Feature;
}

/** The features that a session has whether baton or another vendor's agent answers. */
export function setUpCommon(parts: SessionParts, context: SessionContext, model: OwnModel): CommonSetup {
  const { host } = parts;
  const { env, paths, live, history, child, manager, interactive } = context;
  const { settings } = live;
  const { features: extensions, skills } = setUpExtensions(host, context);
  const { permissions, gate } = setUpApprovals(host, context, skills);
  // The parent watches the workspace while a sub-agent works.
  const undo = child ? undefined : undoFeature(host, paths, env);
  const { switching, agentChoice, takeover, takeOver } = setUpNavigation(parts, context, model.contextWindow);
  const worktrees = new Worktrees(host, {
    paths,
    env: shellEnvironment(env, settings),
    settings,
    isInUse: (root) => context.store.openWithin(root).some((id) => id !== host.info.id),
  });
  const agents = setUpSubAgents(host, context, {
    worktrees,
    adoptRules: (rules, span) => permissions.allow(rules, span),
    sessions: takeover.children,
    endpoint: model.endpoint,
    grant: () => permissions.grant,
    ruleAgainst: (names) => permissions.ruleAgainstAgent(names),
    beforeWriting: undo?.watchWorkspace,
  });
  const { supervisor } = agents;
  const page = interactive ? host.emit : undefined;
  return {
    gate,
    undo,
    agentChoice,
    agents,
    extensions,
    navigation: [
      lostFolderFeature(host, { manager, home: paths.home, attended: interactive === true }),
      switching,
      { commands: () => [exportCommand(parts, paths.home)] },
    ],
    mainOnly: undo
      ? [
          agentChoice,
          takeover,
          historyFeature(host, { history, autoRecall: () => settings.autoRecall }),
          undo,
          rewindFeature(parts, { store: context.store, manager, switching, agentChoice, undo }),
          { commands: () => [diffCommand(host, { undo, worktrees, supervisor, page })] },
          worktreeFeature(host, worktrees, supervisor),
          branchFeature(host, env),
          keepPlanMode(host, { modeGiven: Boolean(context.flags.approval ?? context.flags.yolo) }),
          replaceable(planCommand(host), extensions),
          replaceable(initFeature(host), extensions, context.isAgentCommand),
          goalFeature(host),
          loopsFeature(parts),
          userShellFeature(parts, commandEnvironment(env, settings)),
        ]
      : [],
    takeoverCommand(releaseOwn) {
      const command = takeoverCommand({
        host,
        history,
        takeover,
        takeOverChild: agents.takeOver,
        releaseOwn,
      });
      return { commands: () => (child ? [] : [command]) };
    },
    inherit: child && ((grant) => permissions.inherit(grant)),
    takeOver,
  };
}

/** The rules, and the gate that holds each call to them. */
function setUpApprovals(
  host: SessionHost,
  { env, paths, live: { settings }, child }: SessionContext,
  skills: SkillLibrary,
): { permissions: Permissions; gate: Gate } {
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
    sandbox: { dataDir: paths.dataDir, settings: () => settings.sandbox },
    readOnly: child?.role.readOnly,
  });
  return { permissions, gate };
}

/** A baton child is a process of its own. Another vendor's agent is driven from a session in this one. */
function setUpSubAgents(
  host: SessionHost,
  { env, paths, live, child, openVendorChild }: SessionContext,
  options: Pick<
    AgentsOptions,
    'sessions' | 'endpoint' | 'grant' | 'adoptRules' | 'worktrees' | 'ruleAgainst' | 'beforeWriting'
  >,
): AgentsFeature {
  const { settings } = live;
  return agentsFeature({
    ...options,
    host,
    paths,
    settings,
    child,
    env,
    vendors: () => drivenAgents(settings.acpAgents),
    openChild(spec, emit) {
      const trustedProject = settings.trusted && !spec.launcher ? live.project : undefined;
      if (spec.agent) return openVendorChild({ ...spec, trustedProject }, emit);
      return openBatonChild({ ...spec, trustedProject }, emit, { env, cwd: host.info.workspace });
    },
  });
}
