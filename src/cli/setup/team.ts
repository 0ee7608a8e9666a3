import type { AgentsFeature } from '../../agents/feature.ts';
import { leadFeature } from '../../agents/team/lead-feature.ts';
import type { Feature } from '../../protocol/feature.ts';
import type { SessionParts } from '../../session/engine.ts';
import type { SessionContext } from './context.ts';

/** Only the user's own session leads a team. */
export function teamLeadFeatures(
  { host, inbox }: SessionParts,
  { live: { settings }, paths, env, store, child }: SessionContext,
  { supervisor, catalogue }: AgentsFeature,
): Feature[] {
  if (child || !settings.teamLimits) return [];
  return [
    leadFeature({
      host,
      supervisor,
      catalogue,
      paths,
      env,
      limits: settings.teamLimits,
      log: store.mailOf(host.info.id),
      sources: () => ({ paths, workspace: host.info.workspace, trusted: settings.trusted }),
      deliverable: () => inbox.deliverable(),
    }),
  ];
}
