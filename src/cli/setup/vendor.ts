import { describeRole, permits } from '../../agents/role.ts';
import { membership } from '../../agents/team/membership.ts';
import { withModel } from '../../config/endpoints.ts';
import { VARIABLES } from '../../config/environment.ts';
import { memoryFeature } from '../../memory/feature.ts';
import { createModel } from '../../model/model.ts';
import type { Feature } from '../../protocol/feature.ts';
import type { SessionParts } from '../../session/engine.ts';
import { FolderTrust } from '../../features/folder-trust.ts';
import { welcomeFeature } from '../../features/welcome.ts';
import type { SessionSetup } from '../../session/session.ts';
import { VendorEngine, type VendorOptions } from '../../engine/vendor/vendor-engine.ts';
import { worktreeAt } from '../../config/worktree-records.ts';
import { setUpCommon } from './common.ts';
import type { SessionContext } from './context.ts';
import { teamLeadFeatures } from './team.ts';
import { trustNeeds } from '../../extensions/trust-needs.ts';
import { hooksOf } from '../../extensions/hooks/load.ts';

/** The engine and features of a session in which another vendor's agent answers, with its own tools and context. */
export function setUpVendor(
  parts: SessionParts,
  context: SessionContext,
  agent: VendorOptions['agent'],
): SessionSetup {
  const { host } = parts;
  const { env, flags, paths, live, child } = context;
  const { settings } = live;
  const isAgentCommand = (name: string): boolean => engine.agentCommands.has(name);
  const common = setUpCommon(
    parts,
    { ...context, isAgentCommand },
    {
      endpoint: (name) =>
        name
          ? (settings.profiles.get(name) ?? (settings.endpoint && withModel(settings.endpoint, name)))
          : settings.endpoint,
      contextWindow: async () => settings.endpoint && createModel(settings.endpoint, env).contextWindow(),
    },
  );
  const { gate, undo, navigation, mainOnly, agents, extensions, inherit, takeOver } = common;
  const trust = new FolderTrust({ host, live, paths, onChange() {} });
  const welcome = welcomeFeature({
    host,
    warnings: () => [...settings.warnings, ...hooksOf(settings.layers).warnings],
    trust: context.asksTrust ? trust : undefined,
  });
  const member = child?.member && membership(host, () => parts.inbox.deliverable());
  const features: Feature[] = child
    ? [gate, ...(member ? [member] : [])]
    : [
        gate,
        trust,
        welcome,
        ...extensions,
        ...navigation,
        ...mainOnly,
        memoryFeature(host, { env, paths, settings }),
        ...teamLeadFeatures(parts, context, agents),
        agents,
      ];
  const inherited = { ...env };
  delete inherited[VARIABLES.api_key];
  const engine: VendorEngine = new VendorEngine(parts, {
    agent,
    features,
    offers: (tool) => permits(child?.role, tool),
    gate,
    undo,
    env: inherited,
    worktree: worktreeAt(paths, host.info.workspace),
    model: child ? child.model : flags.model,
    readOnly: child?.role.readOnly,
    isSubAgent: child !== undefined,
    // The user's custom commands and `/init` are not among these: an agent that has one of them expands it best.
    reserved: () =>
      [...features, takeover]
        .filter((feature) => !extensions.includes(feature))
        .flatMap((feature) => feature.commands?.() ?? [])
        .map(({ name }) => name)
        .filter((name) => name !== 'init'),
    // An agent runs a project's hooks as it starts.
    mayStartEarly: async () =>
      context.interactive === true &&
      (settings.trusted ||
        (await trustNeeds({ paths, settings, workspace: host.info.workspace })).length === 0),
    instructions: child && describeRole(child),
  });
  const takeover = common.takeoverCommand((use) => engine.release(use));
  return { features: [engine, ...features, takeover], engine, inherit, takeOver, respond: member?.respond };
}
