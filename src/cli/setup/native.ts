import { permits, permitsServer } from '../../agents/role.ts';
import { membership } from '../../agents/team/membership.ts';
import { shellEnvironment } from '../../config/environment.ts';
import { memoryFeature } from '../../memory/feature.ts';
import { contextFeature } from '../../engine/native/context/feature.ts';
import { workRecap } from '../../engine/native/context/recap.ts';
import type { SessionParts } from '../../session/engine.ts';
import { FolderTrust } from '../../features/folder-trust.ts';
import { instructionsFeature } from '../../extensions/instructions/feature.ts';
import { mentionsFeature } from '../../features/mentions.ts';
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
import { leading } from './team.ts';
import { hooksOf } from '../../extensions/hooks/load.ts';

/** The list of what a session can do when baton itself answers. */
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
  const { gate, agentChoice, navigation, mainOnly, agents, extensions, inherit, takeOver } = setUpCommon(
    parts,
    context,
    {
      endpoint: (name) => (name ? models.endpointNamed(name) : models.endpoint),
      contextWindow: async () => models.endpoint && models.model().contextWindow(),
    },
  );
  const member = child?.member && membership(host, () => parts.inbox.deliverable());
  const files = fileFeature(host, paths.home, {
    context: async () => (await engine.context.outgoing()).items,
    keys: () => settings.keys,
  });
  const mentions = mentionsFeature(host, { gate, read: files.read, home: paths.home });
  const features = [
    gate,
    models,
    trust,
    welcomeFeature({
      host,
      warnings: () => [...settings.warnings, ...hooksOf(settings.layers).warnings],
      trust: context.asksTrust ? trust : undefined,
      setUp: { isDue: () => !models.endpoint, run: (errand) => models.setUp(errand, agentChoice) },
    }),
    instructionsFeature(paths, host.info.workspace),
    ...extensions,
    memoryFeature(host, { env, paths, settings, readOnly: child?.role.readOnly }),
    ...navigation,
    files,
    searchFeature(paths.home),
    shellFeature(host, shellEnvironment(env, settings)),
    webFeature(env),
    // A sub-agent answers to its parent, and nobody sees its checklist.
    ...(child ? [] : [askUserFeature(host), checklistFeature(host), mentions]),
    ...mainOnly,
    wakeupFeature(host),
    workRecap(host.work),
    ...(member ? [member] : leading(parts, context, agents)),
    agents,
    // Last, so that a server's coming and going leaves the other tools where they were in the request.
    mcp,
  ];
  const engine: NativeEngine = new NativeEngine(parts, {
    features,
    model: () => models.model(),
    gate,
    offers: (tool) => permits(child?.role, tool),
  });
  return {
    features: [...features, contextFeature(host, engine.context)],
    engine,
    inherit,
    takeOver,
    respond: member?.respond,
  };
}
