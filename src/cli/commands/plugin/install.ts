import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { type PluginRecord, readRecord } from '../../../config/plugins/installed.ts';
import type { Manifest } from '../../../config/plugins/manifest.ts';
import { countContents } from '../../../extensions/plugins/contents.ts';
import { readCatalog, saveMarketplace } from '../../../extensions/plugins/marketplace.ts';
import { type Fetcher, parseSource, showSource, type Source } from '../../../extensions/plugins/source.ts';
import { MARKETPLACE_ID, stage, type Staged } from '../../../extensions/plugins/stage.ts';
import {
  installedFolder,
  type Listed,
  listPlugins,
  pluginNamed,
  putInPlace,
} from '../../../extensions/plugins/store.ts';
import { UsageError, UserError } from '../../../system/errors.ts';
import { plural } from '../../../system/text.ts';
import { confirm, fetchEach, originOf, pluginSources, print, showPlugin } from './console.ts';

interface InstallFlags {
  ref?: string;
  yes?: boolean;
  skillsOnly: boolean;
}

export function install(typed: string[], { ref, yes, skillsOnly }: InstallFlags): Promise<number> {
  const command = skillsOnly ? 'baton skill' : 'baton plugin';
  return fetchEach(typed, async (text, fetcher) => {
    const listed = MARKETPLACE_ID.test(text) && !existsSync(text);
    if (listed && ref) throw new UsageError('The marketplace chooses its plugins’ commits. Leave out --ref.');
    const parsed = listed ? { source: text } : parseSource(text, process.cwd(), fetcher.paths.home);
    const staged = await stagePluginOrMarketplace(fetcher, { ...parsed, ref: ref ?? parsed.ref }, skillsOnly);
    const { plugin, contents, record } = staged;
    const { name } = plugin;
    if (existsSync(installedFolder(fetcher.paths, name)))
      throw new UserError(`${name} is already installed. Use ${command} update ${name}, or remove it first.`);
    showPlugin(plugin, contents, originOf(record));
    const runs = runsCode(plugin) ? ' Its hooks and servers run with your rights.' : '';
    record.enabled = yes || (await confirm(`Turn it on?${runs}`));
    await putInPlace(fetcher.paths, name, staged);
    print(
      record.enabled
        ? `Installed ${name}. It is on for new sessions.`
        : `Installed ${name}. It is off until you run: ${command} enable ${name}`,
    );
  });
}

/** A source that adds nothing itself may be a marketplace. That is added, and its plugin staged if it has only one. */
async function stagePluginOrMarketplace(
  fetcher: Fetcher,
  source: Source,
  skillsOnly: boolean,
): Promise<Staged> {
  const staged = await stage(fetcher, { ...source, skillsOnly });
  if (countContents(staged.contents)) return staged;
  if (MARKETPLACE_ID.test(source.source) || !(await readCatalog(staged.plugin.root))) {
    const wanted = skillsOnly ? 'SKILL.md' : 'skills, commands, agents, hooks or MCP servers';
    throw new UserError(
      [`${showSource(source.source)} has no ${wanted}.`, ...staged.plugin.warnings].join('\n'),
    );
  }
  const { name, plugins } = await saveMarketplace(fetcher, source);
  const [only] = plugins;
  if (only && plugins.length === 1) {
    if (!MARKETPLACE_ID.test(`${only.name}@${name}`))
      throw new UserError(`${name}’s plugin has no valid name.`);
    return stagePluginOrMarketplace(fetcher, { source: `${only.name}@${name}` }, skillsOnly);
  }
  throw new UsageError(
    `That is a marketplace of ${plural(plugins.length, 'plugin')}, now added as ${name}.\n` +
      `  See them:    baton plugin marketplace list ${name}\n` +
      `  Install one: baton plugin install <name>@${name}`,
  );
}

export async function update(name: string | undefined, flags: InstallFlags): Promise<number> {
  if (flags.ref && !name) throw new UsageError('--ref needs the name of one plugin.');
  const { listed } = await listPlugins(await pluginSources());
  const chosen = name
    ? [pluginNamed(listed, name)]
    : listed.filter(({ origin, skillsOnly }) => origin === 'baton' && (skillsOnly || !flags.skillsOnly));
  if (chosen.length === 0) print('There is nothing to update.');
  return fetchEach(chosen, (installed, fetcher) => updateOne(fetcher, installed, flags));
}

async function updateOne(fetcher: Fetcher, installed: Listed, { ref, yes }: InstallFlags): Promise<void> {
  const { name, origin, source, manifest } = installed;
  if (origin === 'claude')
    throw new UserError(`Claude Code installed ${name}. Run: claude plugin update ${source}`);
  if (ref && MARKETPLACE_ID.test(source))
    throw new UsageError(`${name}’s marketplace chooses its commit. Leave out --ref.`);
  const before = await readRecord(installedFolder(fetcher.paths, name));
  const staged = await stage(fetcher, { ...before, name, ref: ref ?? before.ref });
  const { plugin, contents, record } = staged;
  if (!countContents(contents))
    throw new UserError(`${name} is as it was: its source now has nothing to add.`);
  if (changesWhatRuns(staged, before, manifest)) {
    showPlugin(plugin, contents, originOf(record));
    print('This update changes its hooks or servers, or files that they may run.');
    if (!yes && !(await confirm('Accept it?')))
      throw new UserError(`${name} is as it was. To accept: baton plugin update ${name} --yes`);
  }
  record.enabled = before.enabled;
  await putInPlace(fetcher.paths, name, staged, join(await fetcher.scratch(), 'old'));
  print(`${name} is up to date with ${originOf(record)}: ${countContents(contents)}.`);
}

function runsCode({ hooks, mcpServers }: Manifest): boolean {
  return Object.keys({ ...hooks, ...mcpServers }).length > 0;
}

function changesWhatRuns({ plugin, record }: Staged, before: PluginRecord, old?: Manifest): boolean {
  const now = [plugin.hooks, plugin.mcpServers, record.codeDigest];
  return runsCode(plugin) && !isDeepStrictEqual(now, [old?.hooks, old?.mcpServers, before.codeDigest]);
}
