import type { DefinitionSources } from '../../extensions/definitions.ts';
import type { Feature } from '../../protocol/feature.ts';
import type { Message } from '../../protocol/inbox.ts';
import { LEAD } from '../../protocol/team.ts';
import type { Tool } from '../../protocol/tool.ts';
import type { Catalogue } from '../catalogue.ts';
import { createTool, endingTools, listTool } from './lead-tools.ts';
import { Leadership, type LeadershipOptions } from './leadership.ts';
import { recapOf } from './overview.ts';
import { readTool } from './read-tool.ts';

interface LeadOptions extends LeadershipOptions {
  catalogue(): Promise<Catalogue>;
  sources(): DefinitionSources;
  /** What the session's next model call would take from its inbox. */
  deliverable(): Message[];
}

/** Lets the user's own session lead a team. It must close before the feature that owns the supervisor. */
export function leadFeature(options: LeadOptions): Feature {
  const leadership = new Leadership(options);
  const list = listTool(leadership, options.sources);
  let create: Tool | undefined;
  let leading: Tool[] | undefined;
  const creating = async (): Promise<Tool> =>
    createTool(leadership, await options.catalogue(), options.sources);
  const forTeam = (): Tool[] =>
    (leading ??= [...leadership.toolsOf(LEAD), readTool(options.deliverable), ...endingTools(leadership)]);
  const allTools = (): Tool[] => [...(create ? [create] : []), list, ...forTeam()];
  return {
    tools() {
      if (leadership.team) return allTools();
      return create ? [create, list] : [];
    },
    allTools,
    bridgedTools: async () => [await creating(), list, ...forTeam()],
    async prompt() {
      create = await creating();
      return undefined;
    },
    recap: () => leadership.team && recapOf(leadership.team),
    open: () => leadership.restore(),
    observe(event) {
      const { team } = leadership;
      if (!team || team.closed) return;
      if (event.type === 'work') team.changed();
      if (event.type === 'delivered' && team.host.outbox.settle(LEAD, event.id)) team.changed();
      if (event.type !== 'run-end') return;
      if (event.outcome === 'done') team.checkForStall();
      leadership.show();
    },
    close: async () => leadership.close(),
  };
}
