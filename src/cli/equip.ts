import { openBatonChild } from '../agents/drivers/baton.ts';
import { DRIVEN_AGENTS } from '../agents/drivers/list.ts';
import { agentsFeature } from '../agents/feature.ts';
import { permits } from '../agents/role.ts';
import { shellEnvironment } from '../config/environment.ts';
import type { Paths } from '../config/paths.ts';
import type { LiveSettings } from '../config/live-settings.ts';
import { historyFeature } from '../index/feature.ts';
import { proxyAgent } from '../model/proxy.ts';
import type { Terminal } from '../protocol/agent.ts';
import type { ChildSpec } from '../protocol/child.ts';
import type { History } from '../protocol/history.ts';
import { Gate } from '../session/approvals/gate.ts';
import { Permissions } from '../session/approvals/permissions.ts';
import { exportCommand } from '../session/commands/export.ts';
import { SessionSwitching } from '../session/commands/switching.ts';
import { contextFeature } from '../session/context/feature.ts';
import { workRecap } from '../session/context/recap.ts';
import type { SessionParts } from '../session/engine.ts';
import { instructionsFeature } from '../session/instructions.ts';
import type { SessionManager } from '../session/manager.ts';
import { FolderTrust } from '../session/folder-trust.ts';
import { ModelChoice } from '../session/model-choice/model-choice.ts';
import { welcomeFeature } from '../session/welcome.ts';
import { NativeEngine } from '../session/native/native-engine.ts';
import type { Equipment } from '../session/session.ts';
import { takeoverFeature } from '../session/takeover/feature.ts';
import { undoFeature } from '../session/undo/feature.ts';
import { wakeupFeature } from '../session/wakeups.ts';
import type { Store } from '../store/store.ts';
import { askUserFeature } from '../tools/ask-user.ts';
import { checklistFeature } from '../tools/checklist.ts';
import { fileFeature } from '../tools/files/feature.ts';
import { searchFeature } from '../tools/search/feature.ts';
import { shellFeature } from '../tools/shell/feature.ts';
import { webFeature } from '../tools/web/feature.ts';
import type { SessionFlags } from './options.ts';

export interface Surroundings {
  env: NodeJS.ProcessEnv;
  paths: Paths;
  flags: SessionFlags;
  live: LiveSettings;
  /** The project has files that wait for trust, and the user has not been asked. */
  asksTrust: boolean;
  store: Store;
  manager: SessionManager;
  history(): Promise<History>;
  terminal?: Terminal;
  child?: ChildSpec;
}

/** The list of what a session can do. */
export function equip(parts: SessionParts, surroundings: Surroundings): Equipment {
  const { host } = parts;
  const { env, flags, paths, live, history, terminal, child } = surroundings;
  const { settings } = live;
  const models = new ModelChoice({ host, live, paths, env, flags, release: () => parts.inbox.release() });
  const trust = new FolderTrust({
    host,
    live,
    paths,
    onChange() {
      models.show();
      engine.refreshPrompt();
    },
  });
  const permissions = new Permissions(host, {
    paths,
    rules: () => settings.permissions,
    inherited: child?.rules,
  });
  const gate = new Gate(host, {
    permissions,
    env: shellEnvironment(env, settings),
    trusted: () => settings.trusted,
    readOnly: child?.role.readOnly,
  });
  // The parent watches the workspace while a sub-agent works.
  const undo = child ? undefined : undoFeature(host, paths, env);
  const switching = new SessionSwitching(host, surroundings.store, surroundings.manager);
  const takeover = takeoverFeature({
    host,
    paths,
    env,
    history,
    terminal,
    store: () => surroundings.store,
    contextWindow: async () => models.endpoint && models.model().contextWindow(),
    switchTo: (id) => switching.resume(id),
    takeOverChild: (handle, where) => agents.takeOver(handle, where),
  });
  const agents = agentsFeature({
    host,
    paths,
    settings,
    child,
    env,
    vendors: () => DRIVEN_AGENTS,
    sessions: takeover.children,
    endpoint: (name) => (name ? models.endpointNamed(name) : models.endpoint),
    grant: () => permissions.grant,
    beforeWriting: undo?.watchWorkspace,
    openChild(spec, emit) {
      const trustedProject = settings.trusted && !spec.launcher ? live.project : undefined;
      return openBatonChild({ ...spec, trustedProject }, emit, { env, cwd: host.info.workspace });
    },
  });
  const features = [
    gate,
    models,
    trust,
    welcomeFeature({ host, settings, models, trust: surroundings.asksTrust ? trust : undefined }),
    instructionsFeature(paths, host.info.workspace),
    switching,
    { commands: () => [exportCommand(parts, paths.home)] },
    fileFeature(host, paths.home),
    searchFeature(paths.home),
    shellFeature(host, shellEnvironment(env, settings)),
    webFeature((url) => proxyAgent(url, env)),
    // A sub-agent answers to its parent, and nobody sees its checklist.
    ...(child ? [] : [askUserFeature(host), checklistFeature(host), takeover]),
    ...(child ? [] : [historyFeature(host, { history, autoRecall: () => settings.autoRecall })]),
    ...(undo ? [undo] : []),
    wakeupFeature(host),
    workRecap(host.work),
    agents,
  ];
  const engine = new NativeEngine(parts, {
    features,
    model: () => models.model(),
    gate,
    offers: (tool) => permits(child?.role, tool),
  });
  return {
    features: [...features, contextFeature(host, engine.context)],
    engine,
    inherit: child && ((grant) => permissions.inherit(grant)),
    takeOver: takeover.takeOver,
  };
}
