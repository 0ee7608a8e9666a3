import { mkdir, rename, rm } from 'node:fs/promises';
import { join } from 'node:path';
import type { Paths } from '../../config/paths.ts';
import {
  type Installation,
  type PluginRecord,
  pluginsFolder,
  type PluginSources,
  readRecord,
  RECORD_FILE,
} from '../../config/plugins/installed.ts';
import { findInstallations, readPlugin } from '../../config/plugins/load.ts';
import type { Manifest } from '../../config/plugins/manifest.ts';
import { messageOf, UsageError } from '../../system/errors.ts';
import { writePrivateFile } from '../../system/private-file.ts';
import { oneLine } from '../../system/text.ts';
import { type Contents, contentsOf } from './contents.ts';

/** An installed plugin, with what it adds or why it cannot be read. */
export type Listed = Installation & { manifest?: Manifest; contents?: Contents };

export async function listPlugins(sources: PluginSources): Promise<{ listed: Listed[]; warnings: string[] }> {
  const { installations, warnings } = await findInstallations(sources);
  const listed = installations.map(async (installation) => {
    try {
      const manifest = await readPlugin(installation);
      return { ...installation, manifest, contents: await contentsOf(manifest) };
    } catch (error) {
      return { ...installation, problem: oneLine(messageOf(error), 500) };
    }
  });
  return { listed: await Promise.all(listed), warnings };
}

export function pluginNamed(listed: Listed[], name: string): Listed {
  const found = listed.find((each) => each.name === name || each.source === name);
  if (!found) throw new UsageError(`There is no plugin named ${oneLine(name)}. See: baton plugin list`);
  return found;
}

export function installedFolder(paths: Paths, name: string): string {
  return join(pluginsFolder(paths, 'installed'), name);
}

export async function setEnabled(
  paths: Paths,
  { name, origin }: Installation,
  enabled: boolean,
): Promise<void> {
  if (origin === 'claude') {
    const marker = join(pluginsFolder(paths, 'claude-disabled'), encodeURIComponent(name));
    return enabled ? rm(marker, { force: true }) : writePrivateFile(marker, '');
  }
  const folder = installedFolder(paths, name);
  await writeRecord(folder, { ...(await readRecord(folder)), enabled });
}

/** Moves a staged folder into place. With `aside`, the version that is there moves to that path first. */
export async function putInPlace(
  paths: Paths,
  name: string,
  { folder, record }: { folder: string; record: PluginRecord },
  aside?: string,
): Promise<void> {
  const target = installedFolder(paths, name);
  await writeRecord(folder, record);
  await mkdir(pluginsFolder(paths, 'installed'), { recursive: true });
  if (aside) await rename(target, aside);
  await rename(folder, target).catch(async (error: unknown) => {
    if (aside) await rename(aside, target);
    throw error;
  });
}

/** What it stored goes with it. */
export async function removePlugin(paths: Paths, { name, data }: Installation): Promise<void> {
  for (const folder of [installedFolder(paths, name), data])
    await rm(folder, { recursive: true, force: true });
}

function writeRecord(folder: string, record: PluginRecord): Promise<void> {
  return writePrivateFile(join(folder, RECORD_FILE), `${JSON.stringify(record, undefined, 2)}\n`);
}
