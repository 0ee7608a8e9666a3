import { loadAgentTypes } from '../extensions/agent-types.ts';
import { type DefinitionSources, keyOf } from '../extensions/definitions.ts';
import type { Paths } from '../config/paths.ts';
import type { Settings } from '../config/settings.ts';
import type { ChildSpec } from '../protocol/child.ts';
import type { Where } from '../protocol/child-sessions.ts';
import type { Feature } from '../protocol/feature.ts';
import type { Tool } from '../protocol/tool.ts';
import { Catalogue, type Delegator } from './catalogue.ts';
import { type DrivenAgent, installedAmong } from './drivers/list.ts';
import { handleTools } from './handle-tools.ts';
import { describeRole, permits } from './role.ts';
import { spawnCommand, spawnTool } from './spawn.ts';
import { Supervisor, type SupervisorOptions } from './supervisor.ts';
import { Takeovers } from './takeover.ts';

export interface AgentsOptions extends Pick<
  SupervisorOptions,
  'host' | 'openChild' | 'sessions' | 'endpoint' | 'grant' | 'adoptRules' | 'worktrees' | 'beforeWriting'
> {
  paths: Paths;
  env: NodeJS.ProcessEnv;
  vendors(): DrivenAgent[];
  ruleAgainst: Delegator['ruleAgainst'];
  modelFor?: Delegator['modelFor'];
  contextWindow?: () => Promise<number | undefined>;
  settings: Pick<Settings, 'agentLimits' | 'trusted' | 'plugins'>;
  /** Present when this session is itself a sub-agent. */
  child?: ChildSpec;
}

export interface AgentsFeature extends Feature {
  supervisor: Supervisor;
  catalogue(): Promise<Catalogue>;
  takeOver(handle: string, where: Where): Promise<void>;
}

export function agentsFeature({
  paths,
  settings,
  child,
  env,
  vendors,
  ...options
}: AgentsOptions): AgentsFeature {
  const { host } = options;
  const depth = child?.depth ?? 0;
  const limits = child?.limits ?? settings.agentLimits;
  const supervisor = new Supervisor({ ...options, depth, limits });

  const hasModel = (name?: string): boolean => Boolean(options.endpoint() ?? options.endpoint(name));

  let loaded: { key: string; catalogue: Promise<Catalogue> } | undefined;
  function catalogue(): Promise<Catalogue> {
    const { trusted, plugins } = settings;
    const sources = { paths, env, workspace: host.info.workspace, trusted, plugins };
    const key = keyOf(sources);
    if (loaded?.key !== key) loaded = { key, catalogue: loadCatalogue(sources) };
    return loaded.catalogue;
  }
  async function loadCatalogue(sources: DefinitionSources): Promise<Catalogue> {
    const { workspace } = host.info;
    const { found, warnings } = await loadAgentTypes(sources);
    if (!child) for (const warning of warnings) host.tell(warning, { level: 'warning', passing: true });
    const known = vendors();
    const installed = await installedAmong(known, env);
    const entries = known.map((each) => ({ ...each, installed: installed.includes(each) }));
    return new Catalogue(found, entries, {
      role: child?.role,
      workspace,
      home: paths.home,
      hasModel,
      modelFor: options.modelFor,
      ruleAgainst: options.ruleAgainst,
    });
  }

  const delegates = depth < limits.depth && permits(child?.role, { name: 'agent_spawn', effect: 'internal' });
  const takeovers = new Takeovers(host, supervisor, options.sessions);
  const forHandles = [...handleTools(supervisor), ...(child ? [] : [takeovers.tool])];
  /** Made with the prompt, so that it starts just the types that the model was told of. */
  let spawn: Tool | undefined;
  const hasChildren = (): boolean => supervisor.children.length > 0;
  const toolsFor = (children: boolean): Tool[] => [
    ...(spawn ? [spawn] : []),
    ...(children ? forHandles : []),
  ];
  return {
    supervisor,
    catalogue,
    takeOver: (handle, where) => takeovers.forUser(handle, where),
    tools: () => toolsFor(hasChildren()),
    allTools: () => toolsFor(delegates || hasChildren()),
    async bridgedTools() {
      if (!delegates) return [];
      const types = await catalogue();
      const tool = spawnTool(supervisor, types, paths.home);
      // Another vendor's agent has a system prompt of its own.
      return [{ ...tool, description: `${tool.description}\n${await types.describe()}` }, ...forHandles];
    },
    commands: () => (delegates ? [spawnCommand(host, supervisor, catalogue)] : []),
    async prompt() {
      const types = delegates ? await catalogue() : undefined;
      spawn = types && spawnTool(supervisor, types, paths.home);
      return (
        [child && describeRole(child), await types?.describe(options.contextWindow)]
          .filter(Boolean)
          .join('\n\n') || undefined
      );
    },
    open() {
      for (const each of supervisor.children) each.resumeTakeover();
    },
    observe(event) {
      supervisor.followUp.observe(event);
      if (event.type === 'session-info') supervisor.passDown();
    },
    close: () => supervisor.close(),
  };
}
