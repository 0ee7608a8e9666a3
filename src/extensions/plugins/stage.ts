import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { FILES_FOLDER, type PluginRecord } from '../../config/plugins/installed.ts';
import { readPlugin } from '../../config/plugins/load.ts';
import { type Manifest, MANIFEST_FILE, readJson } from '../../config/plugins/manifest.ts';
import { UserError } from '../../system/errors.ts';
import { type Fields, stringOf } from '../../system/fields.ts';
import { isFolder } from '../../system/folder.ts';
import { type Contents, contentsOf } from './contents.ts';
import { copyPlugin } from './copy.ts';
import { checkedName } from './limits.ts';
import { fetchFromMarketplace, type PluginPlace, readCatalog } from './marketplace.ts';
import { convertNibPlugin } from './nib.ts';
import type { Fetcher, Source } from './source.ts';

/** `name@marketplace` */
export const MARKETPLACE_ID = /^([^\s/:@]+)@([^\s/:@]+)$/;

/** A plugin that has been copied and read, and is not installed yet. */
export interface Staged {
  folder: string;
  record: PluginRecord;
  plugin: Manifest;
  contents: Contents;
}

/** With `name`, it keeps that name whatever its manifest says now. */
export async function stage(
  fetcher: Fetcher,
  { source, ref, skillsOnly, name: kept }: Source & { skillsOnly?: boolean; name?: string },
): Promise<Staged> {
  const place = await placeOf(fetcher, { source, ref });
  if (!(await isFolder(place.path))) throw new UserError(`${basename(place.path)} is not a folder.`);
  const folder = await fetcher.scratch();
  const files = join(folder, FILES_FOLDER);
  const { codeDigest, warnings } = await copyPlugin(place.folder, place.path, files);
  warnings.push(...(await convertNibPlugin(files)));

  const manifest = await readJson(join(files, MANIFEST_FILE)).catch((error: Error) => {
    throw new UserError(error.message.replace(`${files}/`, 'Its '));
  });
  const given = place.entry?.name ?? manifest?.name ?? stringOf((await readCatalog(files))?.name);
  const name = kept ?? checkedName(given ?? nameFrom(source));
  const entry = skillsOnly && !manifest ? (place.entry ?? (await findSkillFolders(files))) : place.entry;
  const record = { enabled: false, source, ref, commit: place.commit, skillsOnly, codeDigest, entry };
  const plugin = await readPlugin({ ...record, name, origin: 'baton', folder: files, data: '' });
  plugin.warnings.push(...warnings);
  return { folder, record, plugin, contents: await contentsOf(plugin) };
}

async function placeOf(fetcher: Fetcher, source: Source): Promise<PluginPlace> {
  const [, name, marketplace] = MARKETPLACE_ID.exec(source.source) ?? [];
  if (name && marketplace) return fetchFromMarketplace(fetcher, name, marketplace);
  const fetched = await fetcher.fetch(source);
  return { ...fetched, path: fetched.folder };
}

function nameFrom(source: string): string {
  const stem = basename(source.replace(/\?.*|\/\.git\/?$/s, '')).replace(/\.(git|zip|tgz|tar(\.gz)?)$/i, '');
  return stem
    .replace(/[^\p{L}\p{N}._-]+/gu, '-')
    .replace(/^[._-]+|-+$/g, '')
    .slice(0, 64);
}

/** Collections of skills have no set layout: `pdf/`, `skills/office/pdf/`, `.claude/skills/pdf/`. */
async function findSkillFolders(root: string): Promise<Fields> {
  async function below(path: string): Promise<string[]> {
    const entries = await readdir(join(root, path), { withFileTypes: true });
    if (entries.some(({ name }) => name === 'SKILL.md')) return [path];
    const folders = entries.filter((entry) => entry.isDirectory() && entry.name !== 'node_modules');
    return (await Promise.all(folders.map(({ name }) => below(join(path, name))))).flat().toSorted();
  }
  const all = await below('.');
  // Beside a skills/ folder, the others tend to be templates and test files.
  const usual = all.filter((path) => path.startsWith('skills/'));
  return { skills: usual.length > 0 ? usual : all };
}
