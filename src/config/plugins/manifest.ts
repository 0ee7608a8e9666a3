import { realpath } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { messageOf, UserError } from '../../system/errors.ts';
import { type Fields, fieldsOf, isFields, stringOf } from '../../system/fields.ts';
import { readText } from '../../system/read-text.ts';
import { oneLine } from '../../system/text.ts';
import { isWithin } from '../../system/within.ts';

const MAX_JSON_BYTES = 8 * 1024 * 1024;
const UNSUPPORTED = ['lspServers', 'outputStyles', 'userConfig', 'channels', 'monitors', 'dependencies'];

export const MANIFEST_FILE = '.claude-plugin/plugin.json';
export const CATALOG_FILE = '.claude-plugin/marketplace.json';

/** What a plugin adds. Its paths are absolute and within `root`; `pluginFiles` lists the files under them. */
export interface Manifest {
  name: string;
  version?: string;
  description?: string;
  root: string;
  skills: string[];
  commands: string[];
  agents: string[];
  /** Files of text for the system prompt. */
  prompts: string[];
  /** Groups by event, in Claude Code's form. Like the servers, they are checked when they are used. */
  hooks: Record<string, unknown[]>;
  mcpServers: Fields;
  /** The parts that were skipped, and why. */
  warnings: string[];
}

/**
 * Reads a folder in Claude Code's format, where the manifest is optional. `entry` is what its marketplace declares for it.
 * Rejects with a `UserError` if the manifest is broken; any other broken part costs a warning.
 */
export async function readManifest(name: string, folder: string, entry: Fields = {}): Promise<Manifest> {
  const root = await realpath(folder).catch(() => {
    throw new UserError(`its folder ${folder} is gone. Install it again.`);
  });
  const own = (await readJson(join(root, MANIFEST_FILE))) ?? {};
  const warnings: string[] = [];
  const skip = (part: string, reason: string): undefined =>
    void warnings.push(oneLine(`Skipped ${part} of plugin ${name}: ${reason}`, 500));
  const declared = (key: string): unknown[] => [own[key], entry[key]].flat().filter((each) => each != null);

  async function locate(key: string, path: unknown, optional: boolean): Promise<string | undefined> {
    if (typeof path !== 'string') return skip(`an entry in ${key}`, 'it must be a path.');
    const real = await realpath(resolve(root, path)).catch(() => undefined);
    if (!isWithin(root, real ?? resolve(root, path))) return skip(path, 'it is outside the plugin.');
    return real ?? (optional ? undefined : skip(path, 'it does not exist.'));
  }

  async function paths(key: string, usual: string[]): Promise<string[]> {
    const found = await Promise.all([
      ...usual.map((path) => locate(key, path, true)),
      ...declared(key).map((path) => locate(key, path, false)),
    ]);
    return [...new Set(found.filter((path) => path !== undefined))];
  }

  /** Hooks and servers stand in the manifest or in files, with or without their key around them. */
  async function tables(key: string, usual: string): Promise<Fields[]> {
    const named = declared(key).filter((each) => !isFields(each));
    const files = await Promise.all([usual, ...named].map((path, index) => locate(key, path, index === 0)));
    const read = [...new Set(files)].map(
      (file) => file && readJson(file).catch((error: unknown) => skip(`the ${key}`, messageOf(error))),
    );
    return [...(await Promise.all(read)), ...declared(key)]
      .filter(isFields)
      .map((table) => fieldsOf(table[key] ?? table));
  }

  const unlessDeclared = (key: string): string[] => (own[key] == null ? [key] : []);
  // Plugins that share their marketplace's root also share its skills/, and each lists its own.
  const picksSkills = entry.skills != null && /^\.\/?$/.test(String(entry.relativeSource ?? entry.source));
  const [skills, commands, agents, prompts, hookTables, serverTables] = await Promise.all([
    paths('skills', picksSkills ? [] : ['skills']),
    paths('commands', unlessDeclared('commands')),
    paths('agents', unlessDeclared('agents')),
    paths('promptFragments', []),
    tables('hooks', 'hooks/hooks.json'),
    tables('mcpServers', '.mcp.json'),
  ]);
  const hooks = new Map<string, unknown[]>();
  for (const [event, groups] of hookTables.flatMap((table) => Object.entries(table)))
    hooks.set(event, [hooks.get(event) ?? [], groups].flat());
  for (const key of UNSUPPORTED) if (declared(key).length > 0) skip(key, 'baton has no such feature.');
  return {
    name,
    version: stringOf(own.version ?? entry.version),
    description: stringOf(own.description ?? entry.description),
    root,
    skills: skills.length > 0 || picksSkills ? skills : await loneSkill(root),
    commands,
    agents,
    prompts,
    hooks: Object.fromEntries(hooks),
    mcpServers: Object.fromEntries(serverTables.flatMap((table) => Object.entries(table))),
    warnings: warnings.toSorted(),
  };
}

async function loneSkill(root: string): Promise<string[]> {
  return (await readText(join(root, 'SKILL.md'), 1)) ? [root] : [];
}

/** Nothing if the file is missing. Rejects with a `UserError`. */
export async function readJson(path: string): Promise<Fields | undefined> {
  const file = await readText(path, MAX_JSON_BYTES);
  if (!file) return undefined;
  if (file.cut) throw new UserError(`${path} is over the limit of ${MAX_JSON_BYTES / 1024 / 1024} MB.`);
  try {
    const value: unknown = JSON.parse(file.text);
    if (isFields(value)) return value;
    throw new UserError('it must hold an object');
  } catch (error) {
    throw new UserError(`${path} is not valid JSON: ${oneLine(messageOf(error), 200)}.`);
  }
}
