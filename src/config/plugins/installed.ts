import { readdir, realpath } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { messageOf, UserError } from '../../system/errors.ts';
import { type Fields, fieldsOf, listOf, stringOf } from '../../system/fields.ts';
import { findRepositoryRoot } from '../../system/repository.ts';
import { claudeHome } from '../agent-homes.ts';
import type { Paths } from '../paths.ts';
import { CATALOG_FILE, readJson } from './manifest.ts';

export interface PluginSources {
  paths: Paths;
  env: NodeJS.ProcessEnv;
  workspace: string;
  trusted?: boolean;
}

/** A plugin that is on this machine, before its folder is read. */
export interface Installation {
  name: string;
  /** Who installed it. */
  origin: 'baton' | 'claude';
  enabled: boolean;
  /** For people: a folder, a URL or `name@marketplace`. */
  source: string;
  commit?: string;
  folder: string;
  /** A folder for what it stores, which outlives updates. It may not exist yet. */
  data: string;
  /** What its marketplace declares for it. */
  entry?: Fields;
  /** Installed by `baton skill`, which takes nothing else. */
  skillsOnly?: boolean;
  /** Why baton's record of it cannot be read. */
  problem?: string;
}

const recordSchema = z.object({
  enabled: z.boolean(),
  source: z.string(),
  ref: z.string().optional(),
  commit: z.string().optional(),
  skillsOnly: z.boolean().optional(),
  /** Of the files that a hook or server might run. */
  codeDigest: z.string().optional(),
  entry: z.record(z.string(), z.unknown()).optional(),
});
export type PluginRecord = z.infer<typeof recordSchema>;

/** A plugin's record and files share a folder, so that one rename installs both. */
export const RECORD_FILE = 'record.json';
export const FILES_FOLDER = 'files';

export function pluginsFolder(
  { dataDir }: Paths,
  part: 'installed' | 'data' | 'marketplaces' | 'claude-disabled' | 'staging',
): string {
  return join(dataDir, 'plugins', part);
}

export async function readRecord(folder: string): Promise<PluginRecord> {
  const { data } = recordSchema.safeParse(await readJson(join(folder, RECORD_FILE)));
  if (!data) throw new UserError(`${join(folder, RECORD_FILE)} is damaged. Remove it and install it again.`);
  return data;
}

export async function namesIn(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).filter((name) => !name.startsWith('.')).toSorted();
}

export async function ownInstallations(paths: Paths): Promise<Installation[]> {
  const installed = pluginsFolder(paths, 'installed');
  return Promise.all(
    (await namesIn(installed)).map(async (name) => ({
      ...(await readRecord(join(installed, name)).catch((error: unknown) => ({
        enabled: false,
        source: 'unknown',
        problem: messageOf(error),
      }))),
      name,
      origin: 'baton' as const,
      folder: join(installed, name, FILES_FOLDER),
      data: join(pluginsFolder(paths, 'data'), name),
    })),
  );
}

/** Those that Claude Code would load in this workspace. Its files are only read: baton keeps its own off switch. */
export async function claudeInstallations(sources: PluginSources): Promise<Installation[]> {
  const { paths, workspace, trusted } = sources;
  const home = claudeHome(sources);
  const installed = fieldsOf((await readJson(join(home, 'plugins/installed_plugins.json')))?.plugins);
  if (Object.keys(installed).length === 0) return [];

  const here = await realpath(workspace).catch(() => workspace);
  const projects = [...new Set([findRepositoryRoot(here) ?? here, here])];
  const inUser = await enabledIn([join(home, 'settings.json')]);
  const inProject = await enabledIn(
    ['settings.json', 'settings.local.json'].flatMap((file) =>
      projects.map((project) => join(project, '.claude', file)),
    ),
  );
  const disabled = await namesIn(pluginsFolder(paths, 'claude-disabled'));
  const entryOf = catalogEntries(home);
  const found = Object.entries(installed).map(async ([id, listed]) => {
    // Version 1 of the file has one installation to a plugin, and version 2 one to each scope.
    const installs = listOf([listed].flat());
    const forProject = installs.find(({ projectPath }) => projects.includes(String(projectPath)));
    const install = forProject ?? installs.find(({ projectPath }) => !projectPath);
    const folder = stringOf(install?.installPath);
    // A project switches plugins once it is trusted, or if the user installed this one for it.
    const on = (trusted || forProject ? inProject[id] : undefined) ?? inUser[id];
    if (!install || !folder || !on) return [];
    const name = id.replace(/@[^@]*$/, '');
    return {
      name,
      origin: 'claude' as const,
      enabled: !disabled.includes(encodeURIComponent(name)),
      source: id,
      commit: stringOf(install.gitCommitSha),
      folder,
      data: join(home, 'plugins/data', id.replace(/[^\w-]/g, '-')),
      entry: fieldsOf(install.entryDeclarations ?? (await entryOf(name, id.slice(name.length + 1)))),
    };
  });
  return (await Promise.all(found)).flat();
}

/** For an installation that does not record what its marketplace declared. Each file is read once, if at all. */
function catalogEntries(home: string): (name: string, marketplace: string) => Promise<Fields | undefined> {
  const catalogs = new Map<string, Promise<Fields | undefined>>();
  async function read(marketplace: string): Promise<Fields | undefined> {
    const known = await readJson(join(home, 'plugins/known_marketplaces.json'));
    const folder = stringOf(fieldsOf(known?.[marketplace]).installLocation);
    return folder ? readJson(join(folder, CATALOG_FILE)) : undefined;
  }
  return async (name, marketplace) => {
    if (!catalogs.has(marketplace))
      catalogs.set(
        marketplace,
        read(marketplace).catch(() => undefined),
      );
    return listOf((await catalogs.get(marketplace))?.plugins).find((entry) => entry.name === name);
  };
}

/** Later files win. A broken one is named by whoever reads its other settings. */
async function enabledIn(files: string[]): Promise<Fields> {
  const settings = await Promise.all(files.map((file) => readJson(file).catch(() => undefined)));
  return Object.fromEntries(settings.flatMap((each) => Object.entries(fieldsOf(each?.enabledPlugins))));
}
