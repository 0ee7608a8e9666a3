import { NO_PLUGINS, stateOf } from '../../../extensions/plugins/command.ts';
import { showSource } from '../../../extensions/plugins/source.ts';
import {
  type Listed,
  listPlugins,
  pluginNamed,
  removePlugin,
  setEnabled,
} from '../../../extensions/plugins/store.ts';
import { UserError } from '../../../system/errors.ts';
import { inertJson, oneLine } from '../../../system/text.ts';
import { EXIT } from '../../options.ts';
import { say } from '../../stderr.ts';
import { originOf, pluginSources, print, showPlugin } from './console.ts';

const NO_SKILLS = 'No collections of skills. Add one with: baton skill install <folder or git URL>';

export async function list(
  name: string | undefined,
  flags: { json?: boolean; skillsOnly: boolean },
): Promise<number> {
  const { listed, warnings } = await listPlugins(await pluginSources());
  for (const warning of warnings) say(warning);
  const shown = name
    ? [pluginNamed(listed, name)]
    : listed.filter(({ skillsOnly, contents }) => !flags.skillsOnly || skillsOnly || contents?.skills.length);
  if (flags.json) process.stdout.write(`${inertJson(shown.map(asJson), 2)}\n`);
  else if (shown.length === 0) print(flags.skillsOnly ? NO_SKILLS : NO_PLUGINS);
  else for (const plugin of shown) show(plugin, name !== undefined, flags.skillsOnly);
  return EXIT.done;
}

function show(plugin: Listed, inFull: boolean, withSkills: boolean): void {
  const { name, manifest, contents, problem, enabled } = plugin;
  if (inFull && manifest && contents) {
    showPlugin(manifest, contents, originOf(plugin));
    return print(`It is ${enabled ? 'on' : 'off'}.`);
  }
  const details = [originOf(plugin), withSkills && contents?.skills.join(', '), problem].filter(Boolean);
  print(
    `${oneLine(`${name} ${manifest?.version ?? ''}`)} · ${stateOf(plugin)}`,
    ...details.map((line) => `  ${line}`),
  );
}

function asJson(plugin: Listed): object {
  const { name, enabled, origin, source, commit, folder, manifest, contents, problem } = plugin;
  const { version, description, warnings } = manifest ?? {};
  return {
    name,
    version,
    description,
    enabled,
    origin,
    source: showSource(source),
    commit,
    folder,
    ...contents,
    warnings,
    problem,
  };
}

export async function toggle(name: string, enabled: boolean): Promise<number> {
  const sources = await pluginSources();
  const plugin = pluginNamed((await listPlugins(sources)).listed, name);
  const { manifest, contents, problem } = plugin;
  if (enabled && problem) throw new UserError(`${plugin.name} is broken: ${problem}`);
  await setEnabled(sources.paths, plugin, enabled);
  if (enabled && manifest && contents) showPlugin(manifest, contents, originOf(plugin));
  print(`${plugin.name} is ${enabled ? 'on' : 'off'} for new sessions.`);
  return EXIT.done;
}

export async function remove(name: string): Promise<number> {
  const sources = await pluginSources();
  const plugin = pluginNamed((await listPlugins(sources)).listed, name);
  if (plugin.origin === 'claude')
    throw new UserError(
      `Claude Code installed ${plugin.name}. To keep it out of baton: baton plugin disable ${plugin.name}`,
    );
  await removePlugin(sources.paths, plugin);
  print(`Removed ${plugin.name}.`);
  return EXIT.done;
}
