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
import { problemsOf } from './problems.ts';

const BRANDS = ['.baton', '.agents', '.claude'];
/** Also what ends a loop of links. */
const MAX_DEPTH = 4;
const MAX_BYTES = 256 * 1024;

export type DefinitionScope = 'project' | 'user';

/** Something that users define in text files, one to a file. */
export interface DefinitionKind<Value extends { name: string }> {
  /** The folder that holds them: `agents`. */
  folder: string;
  /** For a kind with a folder to each definition, the file to read in it: `SKILL.md`. */
  file?: string;
  /** Whether sub-folders count: `git/sync.md` is then named `git:sync`. */
  nested?: boolean;
  /** Where other agents use that folder for something else, the brands that may hold it: `.baton`. */
  brands?: string[];
  /** `name` is that of the file or its folder. What this throws is reported, and the file skipped. */
  parse(file: FrontMatter & { name: string; path: string; scope: DefinitionScope }): Value;
}

export type DefinitionPlace = Omit<DefinitionKind<never>, 'parse'>;

/** Claude Code keeps the state of its running teams under the same names, so only baton's folders count. */
export const TEAM_SPECS: DefinitionPlace = { folder: 'teams', file: 'config.json', brands: ['.baton'] };

export interface DefinitionSources {
  paths: Paths;
  workspace: string;
  trusted: boolean;
}

export interface Definitions<Value> {
  found: Value[];
  /** What was skipped, and why. */
  warnings: string[];
}

/** The project's definitions, nearest first, then the user's. The first of each name wins. Never rejects. */
export async function loadDefinitions<Value extends { name: string }>(
  kind: DefinitionKind<Value>,
  sources: DefinitionSources,
): Promise<Definitions<Value>> {
  const found = new Map<string, Value>();
  const warnings: string[] = [];
  const skipping = (path: string) => (error: unknown) =>
    void warnings.push(oneLine(`Skipped ${path}: ${reasonFor(error)}`, 1000));

  for (const { folder, scope } of await foldersOf(kind, sources)) {
    const files = (await filesIn(folder, kind).catch(skipping(folder))) ?? [];
    if (scope === 'project' && !sources.trusted) {
      if (files.length > 0) warnings.push(`Ignored ${folder}: ${NOT_TRUSTED}`);
      continue;
    }
    for (const file of files) {
      const value = await readDefinition(kind, { ...file, scope }).catch(skipping(file.path));
      if (value && !found.has(value.name)) found.set(value.name, value);
    }
  }
  return { found: [...found.values()], warnings };
}

/** The project's own folders that hold such definitions, with the files' names. Reads none of the files. */
export async function projectDefinitionFolders(
  kind: DefinitionPlace,
  { paths, workspace }: Omit<DefinitionSources, 'trusted'>,
): Promise<{ folder: string; names: string[] }[]> {
  const found = [];
  for (const { folder, scope } of await foldersOf(kind, { paths, workspace })) {
    const files = scope === 'user' ? [] : await filesIn(folder, kind).catch(() => []);
    if (files.length > 0) found.push({ folder, names: files.map(({ name }) => name) });
  }
  return found;
}

async function foldersOf(
  { folder: name, brands = BRANDS }: DefinitionPlace,
  { paths, workspace }: Omit<DefinitionSources, 'trusted'>,
): Promise<{ folder: string; scope: DefinitionScope }[]> {
  const under = (base: string): string[] => brands.map((brand) => join(base, brand, name));
  const own = new Set([join(paths.configDir, name), ...under(paths.home)]);
  const project = foldersDownTo(workspace, await findRepositoryRoot(workspace))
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
  for (const entry of nested && depth < MAX_DEPTH ? visible : []) {
    const path = join(folder, entry);
    if (!(await stat(path).catch(() => undefined))?.isDirectory()) continue;
    const below = await filesIn(path, kind, depth + 1);
    files.push(...below.map((each) => ({ ...each, name: `${entry}:${each.name}` })));
  }
  return files;
}

async function readDefinition<Value extends { name: string }>(
  kind: DefinitionKind<Value>,
  { name, path, scope }: { name: string; path: string; scope: DefinitionScope },
): Promise<Value | undefined> {
  const file = await readText(path, MAX_BYTES);
  if (!file) return undefined;
  if (file.cut) throw new UserError(`it is over the limit of ${MAX_BYTES / 1024} KB`);
  if (file.text.includes('\0')) throw new UserError('it is not UTF-8 text');
  return kind.parse({ ...(await parseFrontMatter(file.text)), name, path, scope });
}

function reasonFor(error: unknown): string {
  return error instanceof z.ZodError ? problemsOf(error) : messageOf(error);
}
