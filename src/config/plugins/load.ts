import { messageOf, UserError } from '../../system/errors.ts';
import { oneLine } from '../../system/text.ts';
import type { Layer } from '../layers.ts';
import { claudeInstallations, type Installation, ownInstallations, type PluginSources } from './installed.ts';
import { type Manifest, readManifest } from './manifest.ts';

export type Plugin = Manifest & Pick<Installation, 'origin' | 'data'>;

/** Whether enabled or not. Of two with one name, baton's own counts. Never rejects. */
export async function findInstallations(
  sources: PluginSources,
): Promise<{ installations: Installation[]; warnings: string[] }> {
  const warnings: string[] = [];
  const all = await Promise.all([
    ownInstallations(sources.paths),
    claudeInstallations(sources).catch((error: unknown) => {
      warnings.push(oneLine(`Skipped Claude Code's plugins: ${messageOf(error)}`, 1000));
      return [];
    }),
  ]);
  const installations = all
    .flat()
    .filter(({ name }, index, list) => list.findIndex((other) => other.name === name) === index);
  return { installations, warnings };
}

/** Rejects with a `UserError`. */
export async function readPlugin(installation: Installation): Promise<Plugin> {
  const { name, folder, entry, origin, data, skillsOnly, problem } = installation;
  if (problem) throw new UserError(problem);
  const rest = skillsOnly && { commands: [], agents: [], prompts: [], hooks: {}, mcpServers: {} };
  return { ...(await readManifest(name, folder, entry)), ...rest, origin, data };
}

/** The enabled plugins. It reads their manifests and none of their definitions. Never rejects. */
export async function loadPlugins(
  sources: PluginSources,
): Promise<{ plugins: Plugin[]; warnings: string[] }> {
  const { installations, warnings } = await findInstallations(sources);
  const read = await Promise.all(
    installations
      .filter(({ enabled, problem }) => enabled || problem)
      .map((each) =>
        readPlugin(each).catch((error: unknown) => {
          warnings.push(oneLine(`Skipped plugin ${each.name}: ${messageOf(error)}`, 1000));
          return [];
        }),
      ),
  );
  const plugins = read.flat();
  return { plugins, warnings: [...warnings, ...plugins.flatMap((plugin) => plugin.warnings)] };
}

/** A layer for each plugin that has hooks or servers. Servers are named as in Claude Code, so that its rules match. */
export function pluginLayers(plugins: Plugin[]): Layer[] {
  return plugins.flatMap(({ name, root, data, origin, hooks, mcpServers }) => {
    const servers = Object.entries(mcpServers).map(([server, launch]) => [
      `plugin:${name}:${server}`,
      launch,
    ]);
    const config = {
      ...(Object.keys(hooks).length > 0 && { hooks }),
      ...(servers.length > 0 && { mcp_servers: Object.fromEntries(servers) }),
    };
    if (Object.keys(config).length === 0) return [];
    const runBy = origin === 'claude' ? origin : undefined;
    return { source: `plugin ${name}`, plugin: { name, root, data }, runBy, config };
  });
}
