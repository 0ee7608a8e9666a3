import { findAgent } from '../../agents/drivers/list.ts';
import { AgentSwitch, type AgentSetup } from '../../engine/agent-switch.ts';
import { Failover } from '../../features/failover/failover.ts';
import { howToSetModel } from '../../features/model-choice/model-choice.ts';
import type { SessionParts } from '../../session/engine.ts';
import type { SessionOptions } from '../../session/session.ts';
import { UsageError } from '../../system/errors.ts';
import { type CommonSetup, setUpCommon } from './common.ts';
import type { SessionContext } from './context.ts';
import { setUpNative } from './native.ts';
import { runFlags } from '../../protocol/run-flags.ts';

type SetUpAgent = (parts: SessionParts, common: CommonSetup) => AgentSetup;

/** Everything in a session: what all agents share, the agent that answers now, and the means to change it. */
export async function prepareSession(
  agent: string,
  context: SessionContext,
): Promise<SessionOptions['setUp']> {
  const { live, paths, interactive } = context;
  const { settings } = live;
  const setUpFirst = await loadAgent(agent, context);
  // Only in the interface is there anything to do without a model.
  if (agent === 'baton' && !settings.endpoint && !interactive)
    throw new UsageError([...settings.warnings, howToSetModel(paths)].join('\n'));

  return (parts) => {
    const common = setUpCommon(parts, context, {
      setup: () => agents.setup,
      answerer: () => agents.answerer,
      handOff: (next) => failover.handOff(next),
    });
    const agents: AgentSwitch = new AgentSwitch(parts, setUpFirst(parts, common), {
      setUp: async (name) =>
        (await loadAgent(name, { ...context, flags: runFlags(context.flags) ?? {} }))(parts, common),
      standIn: common.models.standIn,
    });
    const failover: Failover = new Failover(parts, {
      agents,
      available: common.available,
      hasProfile: (name) => settings.profiles.has(name),
      fallback: () => settings.fallback,
      async saveFallback(fallback) {
        const { editConfig } = await import('../../config/edit-config.ts');
        await editConfig(paths.configFile, () => [{ keys: ['fallback'], set: fallback }]);
        await live.reload();
      },
    });
    const keptFlags = context.keptFlags.feature(parts.host);
    return {
      engine: failover,
      get features() {
        return [...agents.setup.features, failover, keptFlags];
      },
      excessOver: (limit) => common.gate.excessOver(limit),
      inherit: common.inherit,
      takeOver: common.takeOver,
      respond: common.member?.respond,
    };
  };
}

async function loadAgent(name: string, context: SessionContext): Promise<SetUpAgent> {
  const agent = await findAgent(name, context.live.settings, context.env);
  if (!agent) return (parts, common) => setUpNative(parts, context, common);
  const { setUpVendor } = await import('./vendor.ts');
  return (parts, common) => setUpVendor(parts, context, common, agent);
}
