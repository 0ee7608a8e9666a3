import { readdir, realpath, stat } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { isWithin } from '../../system/within.ts';
import type { Manifest } from './manifest.ts';

/** This also ends a loop of links. */
const MAX_DEPTH = 4;

export interface PluginFile {
  /** Without the plugin's name: a skill's folder, or `git:sync` for `git/sync.md`. */
  name: string;
  path: string;
}

/** A plugin's definitions of one kind. Reads none of them, follows no link out of the plugin, and never rejects. */
export async function pluginFiles(
  plugin: Manifest,
  kind: 'skills' | 'commands' | 'agents',
): Promise<PluginFile[]> {
  async function isOwnFile(path: string): Promise<boolean> {
    const real = await realpath(path).catch(() => undefined);
    if (!real || !isWithin(plugin.root, real)) return false;
    return (await stat(real).catch(() => undefined))?.isFile() ?? false;
  }

  async function skills(folder: string, depth = 0): Promise<PluginFile[]> {
    const path = join(folder, 'SKILL.md');
    if (await isOwnFile(path))
      return [{ name: folder === plugin.root ? plugin.name : basename(folder), path }];
    return depth > 0 ? [] : below(folder, (entry) => skills(join(folder, entry), 1));
  }

  async function markdown(path: string, names: string[] = []): Promise<PluginFile[]> {
    if (/\.md$/i.test(path) && (await isOwnFile(path))) {
      const name = (names.join(':') || basename(path)).slice(0, -'.md'.length);
      return /^readme\.md$/i.test(basename(path)) ? [] : [{ name, path }];
    }
    if (names.length > MAX_DEPTH) return [];
    return below(path, (entry) => markdown(join(path, entry), [...names, entry]));
  }

  const list = kind === 'skills' ? skills : markdown;
  const found = (await Promise.all(plugin[kind].map((path) => list(path)))).flat();
  return [...new Map(found.map((file) => [file.path, file])).values()];
}

async function below(folder: string, list: (entry: string) => Promise<PluginFile[]>): Promise<PluginFile[]> {
  const entries = await readdir(folder).catch(() => []);
  const visible = entries.filter((entry) => !entry.startsWith('.')).toSorted();
  return (await Promise.all(visible.map(list))).flat();
}
