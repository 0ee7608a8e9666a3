import { type AgentsFeature, agentsFeature, type AgentsOptions } from '../../agents/feature.ts';
import { commandEnvironment, shellEnvironment } from '../../config/environment.ts';
import { historyFeature } from '../../index/feature.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import { Gate } from '../../permissions/gate.ts';
import type { AgentChoiceOptions } from '../../features/navigation/agent-choice.ts';
import { exportCommand } from '../../features/navigation/export.ts';
import { lostFolderFeature } from '../../features/navigation/lost-folder.ts';
import type { SessionParts } from '../../session/engine.ts';
import { branchFeature } from '../../features/branch.ts';
import { diffCommand } from '../../features/diff.ts';
import { worktreeFeature } from '../../features/worktrees/feature.ts';
import { Worktrees } from '../../agents/worktrees.ts';
import { askFeature } from '../../features/ask/feature.ts';
import { reviewFeature } from '../../features/review/feature.ts';
import type { Model } from '../../protocol/model.ts';
import { goalFeature } from '../../features/goal.ts';
import { initFeature } from '../../features/init.ts';
import { keepPlanMode, planCommand } from '../../features/plan/mode.ts';
import { originOf } from '../../config/worktree-records.ts';
import { pluginsCommand } from '../../extensions/plugins/command.ts';
import { replaceable } from '../../extensions/skills/custom-commands.ts';
import { loopsFeature } from '../../features/loops.ts';
import { Budget } from '../../features/usage/budget.ts';
import { rewindFeature } from '../../features/rewind.ts';
import { userShellFeature } from '../../features/user-shell.ts';
import type { SessionSetup } from '../../session/session.ts';
import { takeoverCommand } from '../../session/takeover/feature.ts';
import { type UndoFeature, undoFeature } from '../../workspace/undo/feature.ts';
import { setUpHooks } from './hooks.ts';
import { setUpSkills, skillLibrary } from './skills.ts';
import { SkillTurn } from '../../extensions/skills/turn.ts';
import { setUpNavigation } from './navigation.ts';
import type { SessionContext } from './context.ts';
import { Permissions } from '../../permissions/permissions.ts';
import type { SkillLibrary } from '../../extensions/skills/library.ts';
import { openBatonChild } from '../../agents/drivers/baton.ts';
import { drivenAgents, installedAgents } from '../../agents/drivers/list.ts';
import { ModelChoice } from '../../features/model-choice/model-choice.ts';
import { FolderTrust } from '../../features/folder-trust.ts';
import { welcomeFeature } from '../../features/welcome.ts';
import { memoryFeature } from '../../memory/feature.ts';
import { checklistFeature } from '../../tools/checklist.ts';
import { membership, type Membership } from '../../agents/team/membership.ts';
import { teamLeadFeatures } from './team.ts';
import { hooksOf } from '../../extensions/hooks/load.ts';
import { listAnswerers } from '../../features/failover/answerers.ts';
import type { AgentSetup, Answerer } from '../../engine/agent-switch.ts';
import { SetupConsent } from '../../features/setup-consent.ts';
import { allowedBy } from '../../config/settings.ts';
import { attachedImageRules } from '../../permissions/attached-images.ts';

/** Who answers now, and how to change that. Not to be asked until the session has been set up. */
interface Answering extends Pick<AgentChoiceOptions, 'answerer' | 'handOff'> {
  setup(): AgentSetup;
}

export interface CommonSetup extends Pick<SessionSetup, 'takeOver' | 'inherit'> {
  gate: Gate;
  permissions: Permissions;
  undo?: UndoFeature;
  /** baton's own model, which its children and imported sessions use whichever agent is the main one. */
  models: ModelChoice;
  trust: FolderTrust;
  welcome: Feature;
  memory: Feature;
  checklist: Feature;
  budget: Budget;
  available(): Promise<Answerer[]>;
  member?: Membership;
  /** Its part in a team, as a member or as the lead. */
  team: Feature[];
  /** The commands that move between sessions. */
  navigation: Feature[];
  /** What only the user's own session has. */
  mainOnly: Feature[];
  agents: AgentsFeature;
  /** The user's skills, commands and hooks. */
  extensions: Feature[];
  skillTurn: SkillTurn;
  takeoverCommand: Feature;
}

/** The features that a session has whichever agent answers, and keeps when that changes. */
export function setUpCommon(parts: SessionParts, context: SessionContext, answering: Answering): CommonSetup {
  const { host } = parts;
  const { env, flags, paths, live, history, child, manager, interactive } = context;
  const { settings } = live;
  const isAgentCommand = (name: string): boolean => answering.setup().hasCommand?.(name) ?? false;
  const models = new ModelChoice({
    host,
    live,
    paths,
    env,
    flags: host.info.agent === 'baton' ? flags : {},
    release: () => parts.inbox.release(),
  });
  const ownModel = (): Model | undefined => models.endpoint && models.model();
  const library = skillLibrary(host, context);
  const skillTurn = new SkillTurn(host, models);
  const { permissions, gate } = setUpApprovals(host, context, library, skillTurn);
  const extensions = [
    ...setUpHooks(parts, context, permissions),
    // After the hooks, which may refuse a message before its commands run.
    ...setUpSkills(host, context, { library, turn: skillTurn, gate, permissions, models, isAgentCommand }),
  ];
  // The parent watches the workspace while a sub-agent works.
  const undo = child ? undefined : undoFeature(host, paths, env);
  const ruleAgainst = (names: string[]): Promise<string | undefined> => permissions.ruleAgainstAgent(names);
  const available = async (): Promise<Answerer[]> =>
    listAnswerers({
      installed: await installedAgents(settings, env),
      endpoint: models.ownEndpoint,
      profiles: settings.profiles,
      role: child?.role,
      ruleAgainst,
    });
  const { switching, agentChoice, takeover, takeOver } = setUpNavigation(parts, context, {
    ...answering,
    available,
    contextWindow: () => models.contextWindow(),
  });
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
    endpoint: (name) => (name ? models.endpointNamed(name) : models.endpoint),
    modelFor: (name) => models.modelFor(name),
    contextWindow: () => models.contextWindow(),
    grant: () => permissions.grant,
    ruleAgainst,
    beforeWriting: undo?.watchWorkspace,
  });
  const { supervisor } = agents;
  const budget = new Budget(host, { flags, supervisor, baseUrl: () => models.endpoint?.baseUrl });
  const page = interactive ? host.emit : undefined;
  const trust = new FolderTrust({ host, live, paths });
  const plugins = pluginsCommand(host, {
    sources: () => ({
      paths,
      env,
      workspace: originOf(paths, host.info.workspace),
      trusted: settings.trusted,
    }),
    reload: () => live.reload().then(() => trust.announceChange()),
  });
  const member = child?.member && membership(host, () => parts.inbox.deliverable());
  const takeoverOptions = { host, history, takeover, takeOverChild: agents.takeOver };
  return {
    gate,
    permissions,
    undo,
    models,
    trust,
    welcome: welcomeFeature({
      host,
      warnings: () => [...settings.warnings, ...hooksOf(settings.layers).warnings],
      trust: context.asksTrust ? trust : undefined,
      consent: child
        ? undefined
        : new SetupConsent({
            host,
            live,
            paths,
            interactive: interactive === true,
            changed: () => trust.announceChange(),
          }),
      setUp: {
        isDue: () => host.info.agent === 'baton' && !models.endpoint,
        run: (errand) => models.setUp(errand, agentChoice),
      },
    }),
    memory: memoryFeature(host, { env, paths, settings, readOnly: child?.role.readOnly }),
    checklist: checklistFeature(host),
    budget,
    available,
    member,
    team: member ? [member] : teamLeadFeatures(parts, context, agents),
    agents,
    extensions,
    skillTurn,
    navigation: [
      lostFolderFeature(host, { manager, home: paths.home, attended: interactive === true }),
      switching,
      { commands: () => [exportCommand(parts, paths.home)] },
    ],
    mainOnly: undo
      ? [
          attachedImageRules(gate, parts.inbox),
          agentChoice,
          takeover,
          historyFeature(host, { history, autoRecall: () => settings.autoRecall }),
          askFeature(host, {
            history,
            env,
            permissions,
            model: ownModel,
          }),
          undo,
          rewindFeature(parts, { store: context.store, manager, switching, agentChoice, undo }),
          { commands: () => [diffCommand(host, { undo, worktrees, supervisor, page })] },
          { commands: () => [plugins] },
          worktreeFeature(host, worktrees, supervisor),
          branchFeature(host, env),
          keepPlanMode(host, { modeGiven: Boolean(context.flags.approval ?? context.flags.yolo) }),
          replaceable(planCommand(host), extensions),
          replaceable(initFeature(host), extensions, isAgentCommand),
          replaceable(
            reviewFeature(host, {
              agents,
              undo,
              permissions,
              env: shellEnvironment(env, settings),
              vendors: () => drivenAgents(settings.acpAgents),
              model: ownModel,
            }),
            extensions,
          ),
          budget,
          goalFeature(host),
          loopsFeature(parts),
          userShellFeature(parts, commandEnvironment(env, settings)),
        ]
      : [],
    takeoverCommand: {
      commands: () =>
        child ? [] : [takeoverCommand({ ...takeoverOptions, releaseOwn: answering.setup().release })],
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
  skillTurn: SkillTurn,
): { permissions: Permissions; gate: Gate } {
  const permissions = new Permissions(host, {
    paths,
    rules: () => skillTurn.rulesWith(settings.permissions),
    allowedBy: (agent) => allowedBy(agent, settings),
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
  { env, flags, paths, live, child, openVendorChild }: SessionContext,
  options: Pick<
    AgentsOptions,
    | 'sessions'
    | 'endpoint'
    | 'modelFor'
    | 'contextWindow'
    | 'grant'
    | 'adoptRules'
    | 'worktrees'
    | 'ruleAgainst'
    | 'beforeWriting'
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
      // Neither an editor's servers nor their keys go to another machine.
      const editorServers = spec.launcher ? undefined : flags.mcpServers;
      const whole = { ...spec, trustedProject, editorServers };
      if (spec.agent) return openVendorChild(whole, emit);
      return openBatonChild(whole, emit, { env, cwd: host.info.workspace });
    },
  });
}
