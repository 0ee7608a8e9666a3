import { relative } from 'node:path';
import { AGENT_TYPES } from './agent-types.ts';
import { type DefinitionPlace, projectDefinitionFolders, TEAM_SPECS } from './definitions.ts';
import { outsideImports } from './instructions/load.ts';
import { findMcpFile, readMcpFile } from './mcp/mcp-file.ts';
import type { Paths } from '../config/paths.ts';
import type { Settings } from '../config/settings.ts';
import { COMMANDS, SKILLS } from './skills/load.ts';
import { summaryOf } from '../config/imported/setup.ts';

interface ProjectFiles {
  paths: Paths;
  workspace: string;
  settings: Pick<Settings, 'withheld' | 'imported'>;
}

/** Describes, a line each, the project's files of one kind that wait for trust. */
type TrustCheck = (project: ProjectFiles) => string[] | Promise<string[]>;

const settingsFile: TrustCheck = ({ workspace, settings: { withheld } }) =>
  withheld ? [`Settings in ${relative(workspace, withheld.path)}: ${withheld.keys.join(', ')}`] : [];

const importedSettings: TrustCheck = ({ workspace, settings: { imported } }) =>
  imported.untrusted.map((layer) => `Settings in ${relative(workspace, layer.source)}: ${summaryOf(layer)}`);

const definitions =
  (label: string, place: DefinitionPlace): TrustCheck =>
  async (project) =>
    (await projectDefinitionFolders(place, project)).map(
      ({ folder, names }) => `${label} in ${relative(project.workspace, folder)}: ${names.join(', ')}`,
    );

const mcpServers: TrustCheck = async ({ workspace }) => {
  const path = findMcpFile(workspace);
  const names = Object.keys((await readMcpFile(path).catch(() => undefined))?.mcpServers ?? {});
  return names.length > 0 ? [`MCP servers in ${relative(workspace, path)}: ${names.join(', ')}`] : [];
};

const imports: TrustCheck = async ({ paths, workspace }) => {
  const files = await outsideImports(paths, workspace);
  return files.length > 0 ? [`Instructions that import from outside it: ${files.join(', ')}`] : [];
};

const NEEDS: TrustCheck[] = [
  settingsFile,
  importedSettings,
  mcpServers,
  imports,
  definitions('Agent types', AGENT_TYPES),
  definitions('Skills', SKILLS),
  definitions('Commands', COMMANDS),
  definitions('Teams', TEAM_SPECS),
];

/** What trusting this project would switch on. */
export async function trustNeeds(project: ProjectFiles): Promise<string[]> {
  return (await Promise.all(NEEDS.map(async (need) => need(project)))).flat();
}
