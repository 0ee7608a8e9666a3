import { loadAgentTypes } from '../config/agent-types.ts';
import type { Paths } from '../config/paths.ts';
import type { Settings } from '../config/settings.ts';
import type { ChildSpec } from '../protocol/child.ts';
import type { Feature } from '../protocol/feature.ts';
import { Catalogue } from './catalogue.ts';
import { handleTools } from './handle-tools.ts';
import { describeRole, permits } from './role.ts';
import { spawnTool } from './spawn-tool.ts';
import { Supervisor, type SupervisorOptions } from './supervisor.ts';

export interface AgentsOptions extends Pick<
  SupervisorOptions,
  'host' | 'openChild' | 'endpoint' | 'grant' | 'beforeWriting'
> {
  paths: Paths;
  settings: Pick<Settings, 'agentLimits' | 'trusted'>;
  /** Present when this session is itself a sub-agent. */
  child?: ChildSpec;
}

export function agentsFeature({ paths, settings, child, ...options }: AgentsOptions): Feature {
  const { host } = options;
  const depth = child?.depth ?? 0;
  const limits = child?.limits ?? settings.agentLimits;
  const supervisor = new Supervisor({ ...options, depth, limits });

  let loaded: { trusted: boolean; catalogue: Promise<Catalogue> } | undefined;
  function catalogue(): Promise<Catalogue> {
    const { trusted } = settings;
    if (loaded?.trusted !== trusted) loaded = { trusted, catalogue: loadCatalogue() };
    return loaded.catalogue;
  }
  async function loadCatalogue(): Promise<Catalogue> {
    const { workspace } = host.info;
    const { found, warnings } = await loadAgentTypes({ paths, workspace, trusted: settings.trusted });
    if (!child) for (const warning of warnings) host.tell(warning, { level: 'warning', passing: true });
    return new Catalogue(found, { role: child?.role, workspace, home: paths.home });
  }

  const spawn = spawnTool(supervisor, catalogue, paths.home);
  const delegates = depth < limits.depth && permits(child?.role, spawn);
  const forHandles = handleTools(supervisor);
  return {
    tools: () => [...(delegates ? [spawn] : []), ...(supervisor.children.length > 0 ? forHandles : [])],
    async prompt() {
      const sections = [child && describeRole(child.role), delegates && (await catalogue()).describe()];
      return sections.filter(Boolean).join('\n\n') || undefined;
    },
    observe(event) {
      supervisor.followUp.observe(event);
      if (event.type === 'session-info') supervisor.passDown();
    },
    close: () => supervisor.close(),
  };
}
