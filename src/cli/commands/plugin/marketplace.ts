import { locatePaths } from '../../../config/paths.ts';
import {
  type Marketplace,
  marketplaceNames,
  readMarketplace,
  removeMarketplace,
  saveMarketplace,
} from '../../../extensions/plugins/marketplace.ts';
import { parseSource, showSource } from '../../../extensions/plugins/source.ts';
import { oneLine, plural } from '../../../system/text.ts';
import { EXIT } from '../../options.ts';
import { fetchEach, print } from './console.ts';

const NO_MARKETPLACES = 'No marketplaces. Add one with: baton plugin marketplace add <source>';

export function add(typed: string, { ref }: { ref?: string }): Promise<number> {
  return fetchEach([typed], async (text, fetcher) => {
    const source = parseSource(text, process.cwd(), fetcher.paths.home);
    const marketplace = await saveMarketplace(fetcher, { ...source, ref: ref ?? source.ref });
    print(
      `Added ${summaryOf(marketplace)}`,
      `See them with: baton plugin marketplace list ${marketplace.name}`,
    );
  });
}

export async function list(name: string | undefined): Promise<number> {
  if (!name)
    return fetchEach(await allNames(), async (each, { paths }) =>
      print(summaryOf(await readMarketplace(paths, each))),
    );
  const { plugins } = await readMarketplace(locatePaths(process.env), name);
  const width = process.stdout.columns || 400;
  print(...plugins.map((each) => oneLine([each.name, each.description].filter(Boolean).join(' · '), width)));
  print('', `Install one with: baton plugin install <name>@${name}`);
  return EXIT.done;
}

export async function update(name: string | undefined): Promise<number> {
  return fetchEach(name ? [name] : await allNames(), async (each, fetcher) =>
    print(summaryOf(await saveMarketplace(fetcher, await readMarketplace(fetcher.paths, each)))),
  );
}

export async function remove(name: string): Promise<number> {
  await removeMarketplace(locatePaths(process.env), name);
  print(`Removed the marketplace ${name}. Plugins from it stay installed.`);
  return EXIT.done;
}

/** Says so if there are none. */
async function allNames(): Promise<string[]> {
  const names = await marketplaceNames(locatePaths(process.env));
  if (names.length === 0) print(NO_MARKETPLACES);
  return names;
}

function summaryOf({ name, plugins, source }: Marketplace): string {
  return `${name} · ${plural(plugins.length, 'plugin')} · ${showSource(source)}`;
}
