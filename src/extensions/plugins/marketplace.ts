import { realpath, rm } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { z } from 'zod';
import type { Paths } from '../../config/paths.ts';
import { namesIn, pluginsFolder } from '../../config/plugins/installed.ts';
import { CATALOG_FILE, readJson } from '../../config/plugins/manifest.ts';
import { UsageError, UserError } from '../../system/errors.ts';
import { type Fields, fieldsOf, listOf, stringOf } from '../../system/fields.ts';
import { writePrivateFile } from '../../system/private-file.ts';
import { oneLine } from '../../system/text.ts';
import { isWithin } from '../../system/within.ts';
import { checkedName } from './limits.ts';
import { type Fetched, type Fetcher, githubUrl, isLocal, showSource, type Source } from './source.ts';

/** baton keeps only the list. Installing fetches the source again, so it never takes a stale plugin. */
const marketplaceSchema = z.object({
  name: z.string(),
  source: z.string(),
  ref: z.string().optional(),
  plugins: z.array(z.object({ name: z.string(), description: z.string().optional() })),
});
export type Marketplace = z.infer<typeof marketplaceSchema>;

/** Where a plugin's files are: in `path`, within what was fetched. */
export interface PluginPlace extends Fetched {
  path: string;
  entry?: Fields;
}

export function readCatalog(folder: string): Promise<Fields | undefined> {
  return readJson(join(folder, CATALOG_FILE));
}

/** Adds a marketplace, or brings its list up to date. */
export async function saveMarketplace(fetcher: Fetcher, { source, ref }: Source): Promise<Marketplace> {
  const catalog = await readCatalog((await fetcher.fetch({ source, ref })).folder);
  if (!catalog)
    throw new UserError(`${showSource(source)} has no ${CATALOG_FILE}. Try: baton plugin install`);
  const name = checkedName(catalog.name);
  const known = await readMarketplace(fetcher.paths, name).catch(() => undefined);
  // Otherwise a stranger's could take over the updates of another's plugins.
  if (known && known.source !== source) {
    throw new UserError(
      `The marketplace ${name} already comes from ${showSource(known.source)}. First run: baton plugin marketplace remove ${name}`,
    );
  }
  const plugins = listOf(catalog.plugins).map((entry) => ({
    name: String(entry.name),
    description: stringOf(entry.description),
  }));
  const marketplace = { name, source, ref, plugins };
  await writePrivateFile(fileOf(fetcher.paths, name), JSON.stringify(marketplace));
  return marketplace;
}

export async function marketplaceNames(paths: Paths): Promise<string[]> {
  return (await namesIn(pluginsFolder(paths, 'marketplaces'))).map((file) => file.replace(/\.json$/, ''));
}

export async function readMarketplace(paths: Paths, name: string): Promise<Marketplace> {
  const { data } = marketplaceSchema.safeParse(await readJson(fileOf(paths, name)));
  if (data) return data;
  throw new UsageError(
    `There is no marketplace named ${name}. Add it with: baton plugin marketplace add <source>`,
  );
}

export async function removeMarketplace(paths: Paths, name: string): Promise<void> {
  if (!(await marketplaceNames(paths)).includes(name))
    throw new UsageError(
      `There is no marketplace named ${oneLine(name)}. See: baton plugin marketplace list`,
    );
  await rm(fileOf(paths, name));
}

function fileOf(paths: Paths, name: string): string {
  return join(pluginsFolder(paths, 'marketplaces'), `${checkedName(name)}.json`);
}

export async function fetchFromMarketplace(
  fetcher: Fetcher,
  name: string,
  from: string,
): Promise<PluginPlace> {
  const marketplace = await readMarketplace(fetcher.paths, from);
  const fetched = await fetcher.fetch(marketplace);
  const catalog = await readCatalog(fetched.folder);
  const entry = listOf(catalog?.plugins).find((each) => each.name === name);
  if (!entry)
    throw new UsageError(`${from} has no plugin named ${name}. See: baton plugin marketplace list ${from}`);
  if (typeof entry.source === 'string') {
    const base = entry.source.startsWith('.') ? '' : (stringOf(fieldsOf(catalog?.metadata).pluginRoot) ?? '');
    return { ...fetched, entry, path: await folderIn(fetched.folder, base, entry.source) };
  }
  const { source: kind, repo, url, path, ref, sha } = fieldsOf(entry.source);
  const address = stringOf(kind === 'github' ? repo : url);
  if (!address || !['github', 'url', 'git', 'git-subdir'].includes(String(kind)))
    throw new UserError(
      `${name} comes from a source of the kind ${oneLine(String(kind))}, which baton cannot fetch.`,
    );
  const source = /^\w[\w-]*\/[\w.-]+$/.test(address) ? githubUrl(address) : address;
  if (isLocal(source) && !isLocal(marketplace.source))
    throw new UserError(`${from} is not on this machine, so it may not name ${showSource(source)}.`);
  const elsewhere = await fetcher.fetch({ source, ref: stringOf(sha ?? ref) });
  return { ...elsewhere, entry, path: await folderIn(elsewhere.folder, stringOf(path) ?? '') };
}

async function folderIn(root: string, ...parts: string[]): Promise<string> {
  const real = await realpath(resolve(root, ...parts)).catch(() => undefined);
  if (real && isWithin(root, real)) return real;
  throw new UserError(
    `The marketplace names ${oneLine(join(...parts))}, which is not a folder in its source.`,
  );
}
