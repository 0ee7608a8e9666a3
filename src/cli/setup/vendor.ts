import { describeRole, permits, permitsServer } from '../../agents/role.ts';
import { VARIABLES } from '../../config/environment.ts';
import { McpFeature } from '../../extensions/mcp/feature.ts';
import type { Feature, SessionHost } from '../../protocol/feature.ts';
import { vendorMentionRules } from '../../permissions/vendor-mentions.ts';
import type { SessionParts } from '../../session/engine.ts';
import type { AgentSetup } from '../../engine/agent-switch.ts';
import { VendorEngine } from '../../engine/vendor/vendor-engine.ts';
import { worktreeAt } from '../../config/worktree-records.ts';
import type { CommonSetup } from './common.ts';
import type { SessionContext } from './context.ts';
import { trustNeeds } from '../../extensions/trust-needs.ts';
import type { DrivenAgent } from '../../agents/drivers/list.ts';
import { usageFeature } from '../../features/usage/usage.ts';
import { workRecap } from '../../engine/native/context/recap.ts';
import { TASK_FOLLOWS } from '../../index/baton-prompts.ts';

/** The engine and features of a session in which another vendor's agent answers, with its own tools and context. */
export function setUpVendor(
  parts: SessionParts,
  context: SessionContext,
  common: CommonSetup,
  agent: DrivenAgent,
): AgentSetup {
  const { host } = parts;
  const { env, flags, paths, live, child } = context;
  const { settings } = live;
  const { gate, undo, trust, welcome, navigation, mainOnly, agents, extensions, takeoverCommand } = common;
  const features: Feature[] = child
    ? [gate, ...common.team, ...editorServers(host, context)]
    : [
        gate,
        trust,
        welcome,
        ...extensions,
        ...navigation,
        ...mainOnly,
        common.memory,
        common.checklist,
        workRecap(host.work),
        ...common.team,
        agents,
        usageFeature(host),
        ...editorServers(host, context),
      ];
  // Last, so that no other feature's rewording brings a mention back.
  features.push(vendorMentionRules(host, gate, paths.home));
  const inherited = { ...env };
  delete inherited[VARIABLES.api_key];
  const engine = new VendorEngine(parts, {
    agent,
    features,
    offers: (tool) => permits(child?.role, tool),
    gate,
    undo,
    env: inherited,
    worktree: worktreeAt(paths, host.info.workspace),
    model: child?.agent === agent.name ? child.model : flags.model,
    readOnly: child?.role.readOnly,
    hidden: child?.role.hidden,
    // A sub-agent is not told whether its parent has a limit.
    mayLimitCost: () => child !== undefined || common.budget.limitsCost,
    isSubAgent: child !== undefined,
    // The user's custom commands and `/init` are not among these: an agent that has one of them expands it best.
    reserved: () =>
      [...features, takeoverCommand]
        .filter((feature) => !extensions.includes(feature))
        .flatMap((feature) => feature.commands?.() ?? [])
        .map(({ name }) => name)
        .filter((name) => name !== 'init'),
    // An agent runs a project's hooks as it starts.
    mayStartEarly: async () =>
      context.interactive === true &&
      (settings.trusted ||
        (await trustNeeds({ paths, settings, workspace: host.info.workspace })).length === 0),
    instructions: child && describeRole(child) + TASK_FOLLOWS,
    appended: flags.appendSystemPrompt,
  });
  return {
    label: agent.label,
    features: [engine, ...features, takeoverCommand],
    engine,
    enter: () => engine.show(),
    leave: () => engine.leave(),
    hasBackgroundWork: () => engine.hasBackgroundWork,
    hasCommand: (name) => engine.agentCommands.has(name),
    release: (use) => engine.release(use),
  };
}

/** They reach the agent as baton's own tools, so their keys stay in this process and their calls are approved here. */
function editorServers(host: SessionHost, { paths, env, flags, live, child }: SessionContext): Feature[] {
  if (!flags.mcpServers) return [];
  const wants = (prefix: string): boolean => permitsServer(child?.role, prefix);
  const options = { paths, env, settings: live.settings, wants, quiet: true, isChild: child !== undefined };
  return [new McpFeature(host, { ...options, editorServers: flags.mcpServers, editorOnly: true })];
}
