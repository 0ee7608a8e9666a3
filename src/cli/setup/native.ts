import { permits, permitsServer } from '../../agents/role.ts';
import { commandEnvironment } from '../../config/environment.ts';
import { contextFeature, contextReport } from '../../engine/native/context/feature.ts';
import { Pruner } from '../../engine/native/context/pruner.ts';
import { workRecap } from '../../engine/native/context/recap.ts';
import type { SessionParts } from '../../session/engine.ts';
import { instructionsFeature } from '../../extensions/instructions/feature.ts';
import { fragmentsFeature } from '../../extensions/plugins/fragments.ts';
import { mentionsFeature } from '../../features/mentions.ts';
import { planEditor } from '../../features/plan/editor.ts';
import { planningFeature } from '../../features/plan/planning.ts';
import { usageFeature } from '../../features/usage/usage.ts';
import { wakeupFeature } from '../../features/wakeups.ts';
import { NativeEngine } from '../../engine/native/native-engine.ts';
import type { AgentSetup } from '../../engine/agent-switch.ts';
import { askUserFeature } from '../../tools/ask-user.ts';
import { fileFeature } from '../../tools/files/feature.ts';
import { McpFeature } from '../../extensions/mcp/feature.ts';
import { searchFeature } from '../../tools/search/feature.ts';
import { shellFeature } from '../../tools/shell/feature.ts';
import { webFeature } from '../../tools/web/feature.ts';
import type { CommonSetup } from './common.ts';
import type { SessionContext } from './context.ts';
import { dateFeature } from '../../engine/native/date.ts';
import { webSearchFeature } from '../../tools/web/search.ts';

/** The engine and features of a session in which baton itself answers. */
export function setUpNative(parts: SessionParts, context: SessionContext, common: CommonSetup): AgentSetup {
  const { host } = parts;
  const { env, paths, live, child } = context;
  const { settings } = live;
  const { gate, models, trust, welcome, navigation, mainOnly, agents, extensions } = common;
  const mcp = new McpFeature(host, {
    paths,
    env,
    settings,
    wants: (prefix) => permitsServer(child?.role, prefix),
    quiet: context.asksTrust || child !== undefined,
    isChild: child !== undefined,
    editorServers: context.flags.mcpServers,
  });
  const pruner = new Pruner(host);
  const files = fileFeature(host, paths.home, {
    // What the model can still see. A pruner keeps its choices in the session, so this one agrees with the engine's.
    context: async () => pruner.apply(parts.transcript.context()),
    keys: () => settings.keys,
  });
  const mentions = mentionsFeature(host, {
    expansion: () => common.skillTurn.instructions,
    gate,
    read: files.read,
    home: paths.home,
    resourceCall: (mention, signal) => mcp.resourceCall(mention, signal),
  });
  const features = [
    fragmentsFeature(host, () => settings.plugins),
    instructionsFeature(host, () => ({
      paths,
      env,
      workspace: host.info.workspace,
      trusted: settings.trusted,
      ruleAgainst: (path) => common.permissions.ruleAgainstReading(path),
    })),
    ...extensions,
    common.memory,
    ...navigation,
    files,
    searchFeature(paths.home),
    shellFeature(host, commandEnvironment(env, settings)),
    webFeature(env),
    webSearchFeature({ env, settings: () => settings.webSearch, endpoint: () => models.endpoint }),
    dateFeature(),
    // A sub-agent answers to its parent, and nobody sees its checklist.
    ...(child ? [] : [askUserFeature(host), common.checklist, mentions]),
    ...mainOnly,
    planningFeature(host, {
      isChild: child !== undefined,
      editor: context.terminal && planEditor(context.terminal),
    }),
    wakeupFeature(host),
    workRecap(host.work),
    ...common.team,
    agents,
    // Last, so that a server's coming and going leaves the other tools where they were in the request.
    mcp,
  ];
  const engine = new NativeEngine(parts, {
    features: [gate, models, ...features, { prompt: async () => context.flags.appendSystemPrompt }],
    model: () => models.model(),
    gate,
    offers: (tool) => permits(child?.role, tool),
  });
  trust.onChange(() => {
    models.show();
    engine.refreshPrompt();
    void mcp.sync({ quiet: true });
  });
  return {
    label: 'baton',
    features: [
      gate,
      models,
      trust,
      welcome,
      ...features,
      contextFeature(host, engine.context),
      usageFeature(host, () => contextReport(engine.context)),
      common.takeoverCommand,
    ],
    engine,
    enter: () => models.show(),
  };
}
