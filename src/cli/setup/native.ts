import { permits, permitsServer } from '../../agents/role.ts';
import { membership } from '../../agents/team/membership.ts';
import { commandEnvironment } from '../../config/environment.ts';
import { memoryFeature } from '../../memory/feature.ts';
import { contextFeature } from '../../engine/native/context/feature.ts';
import { Pruner } from '../../engine/native/context/pruner.ts';
import { workRecap } from '../../engine/native/context/recap.ts';
import type { SessionParts } from '../../session/engine.ts';
import { FolderTrust } from '../../features/folder-trust.ts';
import { instructionsFeature } from '../../extensions/instructions/feature.ts';
import { mentionsFeature } from '../../features/mentions.ts';
import { planEditor } from '../../features/plan/editor.ts';
import { planningFeature } from '../../features/plan/planning.ts';
import { wakeupFeature } from '../../features/wakeups.ts';
import { welcomeFeature } from '../../features/welcome.ts';
import { ModelChoice } from '../../features/model-choice/model-choice.ts';
import { NativeEngine } from '../../engine/native/native-engine.ts';
import type { SessionSetup } from '../../session/session.ts';
import { askUserFeature } from '../../tools/ask-user.ts';
import { checklistFeature } from '../../tools/checklist.ts';
import { fileFeature } from '../../tools/files/feature.ts';
import { McpFeature } from '../../extensions/mcp/feature.ts';
import { searchFeature } from '../../tools/search/feature.ts';
import { shellFeature } from '../../tools/shell/feature.ts';
import { webFeature } from '../../tools/web/feature.ts';
import { setUpCommon } from './common.ts';
import type { SessionContext } from './context.ts';
import { teamLeadFeatures } from './team.ts';
import { hooksOf } from '../../extensions/hooks/load.ts';
import { dateFeature } from '../../engine/native/date.ts';

/** The engine and features of a session in which baton itself answers. */
export function setUpNative(parts: SessionParts, context: SessionContext): SessionSetup {
  const { host } = parts;
  const { env, flags, paths, live, child } = context;
  const { settings } = live;
  const models = new ModelChoice({ host, live, paths, env, flags, release: () => parts.inbox.release() });
  const mcp = new McpFeature(host, {
    paths,
    env,
    settings,
    wants: (prefix) => permitsServer(child?.role, prefix),
    quiet: context.asksTrust || child !== undefined,
  });
  const common = setUpCommon(parts, context, {
    endpoint: (name) => (name ? models.endpointNamed(name) : models.endpoint),
    contextWindow: async () => models.endpoint && models.model().contextWindow(),
  });
  const { gate, agentChoice, navigation, mainOnly, agents, extensions, inherit, takeOver } = common;
  const member = child?.member && membership(host, () => parts.inbox.deliverable());
  const pruner = new Pruner(host);
  const files = fileFeature(host, paths.home, {
    // What the model can still see. A pruner keeps its choices in the session, so this one agrees with the engine's.
    context: async () => pruner.apply(parts.transcript.context()),
    keys: () => settings.keys,
  });
  const mentions = mentionsFeature(host, { gate, read: files.read, home: paths.home });
  const features = [
    instructionsFeature(paths, host.info.workspace),
    ...extensions,
    memoryFeature(host, { env, paths, settings, readOnly: child?.role.readOnly }),
    ...navigation,
    files,
    searchFeature(paths.home),
    shellFeature(host, commandEnvironment(env, settings)),
    webFeature(env),
    dateFeature(),
    // A sub-agent answers to its parent, and nobody sees its checklist.
    ...(child ? [] : [askUserFeature(host), checklistFeature(host), mentions]),
    ...mainOnly,
    planningFeature(host, {
      isChild: child !== undefined,
      editor: context.terminal && planEditor(context.terminal),
    }),
    wakeupFeature(host),
    workRecap(host.work),
    ...(member ? [member] : teamLeadFeatures(parts, context, agents)),
    agents,
    // Last, so that a server's coming and going leaves the other tools where they were in the request.
    mcp,
  ];
  const engine = new NativeEngine(parts, {
    features: [gate, models, ...features],
    model: () => models.model(),
    gate,
    offers: (tool) => permits(child?.role, tool),
  });
  const trust = new FolderTrust({
    host,
    live,
    paths,
    onChange() {
      models.show();
      engine.refreshPrompt();
      void mcp.sync({ quiet: true });
    },
  });
  const welcome = welcomeFeature({
    host,
    warnings: () => [...settings.warnings, ...hooksOf(settings.layers).warnings],
    trust: context.asksTrust ? trust : undefined,
    setUp: { isDue: () => !models.endpoint, run: (errand) => models.setUp(errand, agentChoice) },
  });
  return {
    features: [
      gate,
      models,
      trust,
      welcome,
      ...features,
      contextFeature(host, engine.context),
      common.takeoverCommand(),
    ],
    engine,
    inherit,
    takeOver,
    respond: member?.respond,
  };
}
