import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { z } from 'zod';
import { codeOf, messageOf, UserError } from '../system/errors.ts';
import { oneLine } from '../system/text.ts';
import { type FrontMatter, parseFrontMatter } from './front-matter.ts';
import type { Paths } from '../config/paths.ts';
import { readText } from '../system/read-text.ts';
import { findRepositoryRoot, foldersDownTo } from '../system/repository.ts';
import { NOT_TRUSTED } from '../config/trust.ts';
import { pluginFiles } from '../config/plugins/files.ts';
import type { Plugin } from '../config/plugins/load.ts';
import { claudeHome } from '../config/agent-homes.ts';
import { Semaphore } from '../system/semaphore.ts';
import { problemsOf } from './problems.ts';

const AGENT_FOLDERS = ['.baton', '.agents', '.claude'];
/** This also ends a loop of links. */
const MAX_DEPTH = 6;
const MAX_BYTES = 256 * 1024;
const OPEN_FILES = 32;
/** A large pack may have dozens of broken files, which would fill the screen at every start. */
const MAX_WARNINGS = 3;

export type DefinitionScope = 'project' | 'user';

export interface DefinitionFile {
  /** That of the file or its folder. */
  name: string;
  path: string;
  scope: DefinitionScope;
  /** The folder or plugin that it was found in. */
  source: string;
  plugin?: Plugin;
}

/** Something that users define in text files, one to a file. */
export interface DefinitionKind<Value extends { name: string }> {
  /** The folder that holds them: `agents`. */
  folder: string;
  /** For a kind with a folder to each definition, the file to read in it: `SKILL.md`. */
  file?: string;
  /** Whether sub-folders count: `git/sync.md` is then named `git:sync`. */
  nested?: boolean;
  /** The agents' folders to look in, such as `.baton`, if other agents use `folder` for something else. */
  agentFolders?: string[];
  /** What plugins call them, if they can have any. */
  inPlugins?: Parameters<typeof pluginFiles>[1];
  /** What this throws is reported, and the file skipped. Nothing means that the file is not of this kind. */
  parse(file: FrontMatter & DefinitionFile): Value | undefined;
}

export type DefinitionPlace = Omit<DefinitionKind<never>, 'parse'>;

/** Claude Code keeps the state of its running teams under the same names, so only baton's folders count. */
export const TEAM_SPECS: DefinitionPlace = { folder: 'teams', file: 'config.json', agentFolders: ['.baton'] };

export interface DefinitionSources {
  paths: Paths;
  workspace: string;
  trusted: boolean;
  env?: NodeJS.ProcessEnv;
  plugins?: readonly Plugin[];
}

/** Changes when other definitions would be loaded. */
export function keyOf({ trusted, plugins = [] }: DefinitionSources): string {
  return [trusted, ...plugins.map(({ root, version }) => `${root}@${version}`)].join('\n');
}

/** What became of one file: it is used, or skipped for a reason. */
export interface FileOutcome<Value> extends Pick<DefinitionFile, 'path' | 'source'> {
  value?: Value;
  skipped?: string;
  isBroken?: boolean;
}

export interface Definitions<Value> {
  found: Value[];
  /** The broken files, and the folders that wait for trust. */
  warnings: string[];
  outcomes: FileOutcome<Value>[];
}

/** The project's definitions, nearest first, the user's, and the plugins'. The first of each name wins. Never rejects. */
export async function loadDefinitions<Value extends { name: string }>(
  kind: DefinitionKind<Value>,
  sources: DefinitionSources,
): Promise<Definitions<Value>> {
  const reading = new Semaphore(OPEN_FILES);
  const untrusted: string[] = [];

  async function read(file: DefinitionFile): Promise<FileOutcome<Value>[]> {
    const { granted, leave } = reading.request();
    await granted;
    return readDefinition(kind, file)
      .catch((error: unknown) => [broken(file, error)])
      .finally(leave);
  }

  const inFolders = foldersOf(kind, sources).map(async ({ folder: source, scope }) => {
    const files = await filesIn(source, kind).catch((error: unknown) =>
      broken({ path: source, source }, error),
    );
    if (!Array.isArray(files)) return [[files]];
    if (scope === 'user' || sources.trusted)
      return Promise.all(files.map((file) => read({ ...file, scope, source })));
    if (files.length > 0) untrusted.push(`Ignored ${source}: ${NOT_TRUSTED}`);
    return [files.map(({ path }) => ({ path, source, skipped: NOT_TRUSTED }))];
  });
  const inPlugins = (sources.plugins ?? []).map(async (plugin) => {
    const files = kind.inPlugins ? await pluginFiles(plugin, kind.inPlugins) : [];
    const source = `the plugin ${plugin.name}`;
    return Promise.all(files.map((file) => read({ ...file, scope: 'user', source, plugin })));
  });
  const outcomes = firstOfEachName((await Promise.all([...inFolders, ...inPlugins])).flat(2));
  return {
    found: outcomes.flatMap(({ value }) => value ?? []),
    warnings: [...untrusted.toSorted(), ...warningsOf(outcomes)],
    outcomes,
  };
}

function firstOfEachName<Value extends { name: string }>(
  outcomes: FileOutcome<Value>[],
): FileOutcome<Value>[] {
  const paths = new Map<string, string>();
  return outcomes.map((outcome) => {
    const { value, path, source } = outcome;
    const first = value && paths.get(value.name);
    if (first) return { path, source, skipped: `${first} has the same name` };
    if (value) paths.set(value.name, path);
    return outcome;
  });
}

function warningsOf(outcomes: FileOutcome<unknown>[]): string[] {
  const all = outcomes
    .filter(({ isBroken }) => isBroken)
    .map(({ path, skipped }) => oneLine(`Skipped ${path}: ${skipped}`, 1000));
  if (all.length <= MAX_WARNINGS + 1) return all;
  return [
    ...all.slice(0, MAX_WARNINGS),
    `Skipped ${all.length - MAX_WARNINGS} more files. \`baton doctor\` names them.`,
  ];
}

/** The project's own folders that hold such definitions, with the files' names. Reads none of the files. */
export async function projectDefinitionFolders(
  kind: DefinitionPlace,
  { paths, workspace }: Omit<DefinitionSources, 'trusted'>,
): Promise<{ folder: string; names: string[] }[]> {
  const found = [];
  for (const { folder, scope } of foldersOf(kind, { paths, workspace })) {
    const files = scope === 'user' ? [] : await filesIn(folder, kind).catch(() => []);
    if (files.length > 0) found.push({ folder, names: files.map(({ name }) => name) });
  }
  return found;
}

function foldersOf(
  { folder: name, agentFolders = AGENT_FOLDERS }: DefinitionPlace,
  { paths, workspace, env }: Omit<DefinitionSources, 'trusted'>,
): { folder: string; scope: DefinitionScope }[] {
  const under = (base: string): string[] => agentFolders.map((agentFolder) => join(base, agentFolder, name));
  const isMoved = agentFolders.includes('.claude') && env?.CLAUDE_CONFIG_DIR;
  const claude = isMoved ? [join(claudeHome({ env, paths }), name)] : [];
  const own = new Set([join(paths.configDir, name), ...claude, ...under(paths.home)]);
  const project = foldersDownTo(workspace, findRepositoryRoot(workspace))
    .toReversed()
    .flatMap(under)
    .filter((folder) => !own.has(folder));
  return [
    ...project.map((folder) => ({ folder, scope: 'project' as const })),
    ...[...own].map((folder) => ({ folder, scope: 'user' as const })),
  ];
}

async function filesIn(
  folder: string,
  kind: DefinitionPlace,
  depth = 0,
): Promise<{ name: string; path: string }[]> {
  const { file, nested } = kind;
  const entries = await readdir(folder).catch((error: unknown): string[] => {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return [];
    throw error;
  });
  const visible = entries.filter((entry) => !entry.startsWith('.')).toSorted();
  if (file) return visible.map((name) => ({ name, path: join(folder, name, file) }));
  const files = visible
    .filter((entry) => /\.md$/i.test(entry) && entry.toLowerCase() !== 'readme.md')
    .map((entry) => ({ name: entry.slice(0, -'.md'.length), path: join(folder, entry) }));
  const below = (nested && depth < MAX_DEPTH ? visible : []).map(async (entry) => {
    const path = join(folder, entry);
    if (!(await stat(path).catch(() => undefined))?.isDirectory()) return [];
    const inside = await filesIn(path, kind, depth + 1);
    return inside.map((each) => ({ ...each, name: `${entry}:${each.name}` }));
  });
  return [...files, ...(await Promise.all(below)).flat()];
}

async function readDefinition<Value extends { name: string }>(
  kind: DefinitionKind<Value>,
  file: DefinitionFile,
): Promise<FileOutcome<Value>[]> {
  const { path, source } = file;
  const content = await readText(path, MAX_BYTES);
  if (!content) return [];
  if (content.cut) throw new UserError(`it is over the limit of ${MAX_BYTES / 1024} KB`);
  if (content.text.includes('\0')) throw new UserError('it is not UTF-8 text');
  const value = kind.parse({ ...(await parseFrontMatter(content.text)), ...file });
  return [value ? { path, source, value } : { path, source, skipped: 'it has no front matter' }];
}

function broken({ path, source }: FileOutcome<unknown>, error: unknown): FileOutcome<never> {
  const skipped = error instanceof z.ZodError ? problemsOf(error) : messageOf(error);
  return { path, source, skipped, isBroken: true };
}
