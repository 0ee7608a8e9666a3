import { openBatonChild } from '../../agents/drivers/baton.ts';
import { drivenAgents } from '../../agents/drivers/list.ts';
import { type AgentsFeature, agentsFeature } from '../../agents/feature.ts';
import type { SessionHost } from '../../protocol/feature.ts';
import type { SessionContext } from './context.ts';

/** A baton child is a process of its own. Another vendor's agent is driven from a session in this one. */
export function setUpSubAgents(
  host: SessionHost,
  { env, paths, live, child, openVendorChild }: SessionContext,
  options: Pick<
    Parameters<typeof agentsFeature>[0],
    'sessions' | 'endpoint' | 'grant' | 'ruleAgainst' | 'beforeWriting'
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
